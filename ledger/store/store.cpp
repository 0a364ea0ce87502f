#include "store/store.hpp"

#include "opledger/error.hpp"

namespace opledger {

Range Range::with_prefix(std::string prefix) {
  std::string end = prefix;
  ++end.back();
  return {.from = std::move(prefix), .to = std::move(end)};
}

Range Range::last_with_prefix(std::string prefix) {
  Range range = with_prefix(std::move(prefix));
  range.descending = true;
  range.limit = 1;
  return range;
}

Task<bool> commit_or_conflict(Store& store, Transaction transaction) {
  const CommitResult ending = co_await store.commit(std::move(transaction));
  if (ending == CommitResult::indeterminate)
    throw Error(Code::store_unavailable, "The store could not confirm a write. " + store.fault());
  co_return ending == CommitResult::committed;
}

Task<std::vector<Row>> Rows::next_page() {
  if (!more_) co_return std::vector<Row>();
  Page page = co_await store_.scan(range_);
  more_ = page.more && !page.rows.empty();
  if (more_ && range_.descending) range_.to = page.rows.back().key;
  if (more_ && !range_.descending) range_.from = page.rows.back().key + '\x01';
  co_return std::move(page.rows);
}

Task<const Row*> Rows::next() {
  if (used_ == page_.size()) {
    page_ = co_await next_page();
    used_ = 0;
  }
  co_return page_.empty() ? nullptr : &page_[used_++];
}

}  // namespace opledger
