#include "engine/marks.hpp"

namespace opledger {

Task<bool> set_mark(Engine& engine, std::string key, Duration life) {
  const std::string until = std::to_string((engine.loop().now().wall + life).count());
  Transaction transaction{.expected = {{key, 0}}, .writes = {{key, until}}};
  return commit_or_conflict(engine.store(), std::move(transaction));
}

Task<> drop_old_marks(Engine& engine) {
  Rows rows(engine.store(), Range::with_prefix({keys::mark}));
  for (auto page = co_await rows.next_page(); !page.empty(); page = co_await rows.next_page()) {
    Transaction transaction;
    for (const auto& row : page) {
      if (parse_integer(row.value) < engine.loop().now().wall.count())
        transaction.writes.push_back({row.key, std::nullopt});
    }
    if (!transaction.writes.empty()) co_await commit_or_conflict(engine.store(), std::move(transaction));
  }
}

}  // namespace opledger
