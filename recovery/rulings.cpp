#include "rulings.hpp"

#include "audit/listing.hpp"

namespace opledger {

Task<Json> resolve_alike(Engine& engine, const Caller& caller, LikeDoubts doubts, Ruling ruling, bool is_dry_run) {
  if (trimmed(doubts.tool).empty() || trimmed(doubts.error).empty())
    throw Error(Code::bad_request, "Name both the tool and the error.");
  check_remarks(ruling);
  const Filter filter{.tenant = doubts.tenant, .tool = doubts.tool, .status = Status::needs_review};
  Listing listing(engine, caller, filter);
  Json resolved = Json::array(), left = Json::array();
  for (auto op = co_await listing.next(); op; op = co_await listing.next()) {
    co_await engine.loop().yield();
    if (!is_error_of_kind(op->message, doubts.error)) continue;
    // Another attempt may have ended in another way.
    ruling.attempts = op->attempts;
    try {
      if (op->attempts - op->attempts_waived > 1)
        throw Error(Code::wrong_state, "It was sent more than once, and this error is only the last attempt's.");
      if (!is_dry_run) co_await engine.rule(caller, Verb::resolve, op->id, ruling);
      resolved.push(op->id);
    } catch (const Error& error) {
      if (error.code() != Code::wrong_state) throw;
      left.push(Json::object({{"operation_id", op->id}, {"reason", error.what()}}));
    }
  }
  co_return Json::object({{"ok", left.items().empty()}, {"resolved", resolved}, {"left", left}});
}

}  // namespace opledger
