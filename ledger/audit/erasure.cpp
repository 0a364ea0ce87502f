#include "audit/erasure.hpp"

#include "audit/index.hpp"
#include "audit/sealer.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

Task<std::vector<Write>> without_payloads(Engine& engine, std::string operation_id, bool seal_first) {
  Sealer sealer(engine);
  if (seal_first) co_await sealer.catch_up();
  std::vector<Write> writes;
  const auto positions = co_await positions_of(engine.store(), operation_id);
  for (const auto position : positions) {
    std::string key = keys::at(keys::event, position);
    const Record line = co_await engine.store().get(key);
    if (auto erased = without_payload(line.value)) writes.push_back({std::move(key), std::move(erased)});
  }
  co_return writes;
}

// False if it is unsettled, or changed after `settled_before`. Its events must have been indexed, unless `seal_first`.
Task<bool> erase_if_settled(Engine& engine, const std::string& operation_id, Duration settled_before, bool seal_first) {
  return engine.erase(operation_id, settled_before, [&engine, operation_id, seal_first] {
    return without_payloads(engine, operation_id, seal_first);
  });
}

Task<> record_and_scrub(Engine& engine, Json data) {
  Transaction transaction{.events = {engine.line_for({.data = std::move(data)})}};
  co_await commit_or_conflict(engine.store(), std::move(transaction));
  co_await engine.store().scrub();
}

}  // namespace

Task<Json> erase_operation(Engine& engine, const Caller& caller, std::string operation_id, Ruling ruling) {
  const Operation op = co_await read_visible(engine.store(), caller, operation_id);
  const bool erased = co_await erase_if_settled(engine, op.id, Duration::max(), true);
  if (!erased)
    throw Error(Code::wrong_state,
                is_settled(op.status)
                    ? "Its hold or its undoing has not ended, so it cannot be erased yet."
                    : concat("The operation is ", name_of(op.status), "; only a settled one can be erased."));
  Json data = Json::object({{"action", "erase"}, {"operation_id", op.id}, {"token", caller.token}});
  data.add("by", ruling.by);
  data.add("note", ruling.note);
  co_await record_and_scrub(engine, std::move(data));
  co_return Json::object({{"ok", true}, {"operation_id", op.id}});
}

// An operation that is passed over now has a later event, at which a later run comes back to it.
Task<Json> prune(Engine& engine, const Caller& caller, Duration keep) {
  const Duration cutoff = engine.loop().now().wall - keep;
  Sealer sealer(engine);
  const ChainHead sealed = co_await sealer.catch_up();
  const Record cursor = co_await engine.store().get(std::string(keys::pruned));
  const Range unpruned{.from = keys::at(keys::event, parse_integer(cursor.value).value_or(0) + 1),
                       .to = keys::at(keys::event, sealed.position + 1)};
  Rows rows(engine.store(), unpruned);
  std::int64_t operations = 0;
  std::int64_t refusals = 0;
  for (bool more = true; more;) {
    const std::vector<Row> page = co_await rows.next_page();
    Transaction transaction;
    std::set<std::string> ids;
    std::int64_t reached = 0;
    more = !page.empty();
    for (const auto& row : page) {
      const Json event = Json::from_dump(row.value);
      more = parse_time(event["at"].string()) < cutoff;
      if (!more) break;
      reached = keys::position_in(row.key);
      if (event["data"].is_null() || event["type"].is(name_of(EventType::admin)) ||
          event["type"].is(name_of(EventType::declaration)))
        continue;
      if (event["operation_id"].is_string()) {
        ids.insert(event["operation_id"].string());
      } else {
        transaction.writes.push_back({row.key, without_payload(row.value)});
        ++refusals;
      }
    }
    // Side by side, so that they share their syncs.
    std::vector<Future<bool>> erasures;
    erasures.reserve(ids.size());
    for (const auto& id : ids) erasures.push_back(engine.start(erase_if_settled(engine, id, cutoff, false)));
    for (auto& erasure : erasures) {
      const bool erased = co_await erasure;
      operations += erased ? 1 : 0;
    }
    if (reached == 0) break;
    transaction.writes.push_back({std::string(keys::pruned), std::to_string(reached)});
    co_await commit_or_conflict(engine.store(), std::move(transaction));
  }
  Json report = Json::object({{"before", format_time(cutoff)}, {"operations", operations}, {"refusals", refusals}});
  if (operations + refusals > 0) {
    Json data = report;
    data.add("action", "prune");
    data.add("token", caller.token);
    co_await record_and_scrub(engine, std::move(data));
  }
  co_return report;
}

}  // namespace opledger
