#include "rules/guard.hpp"

#include "record/names.hpp"

namespace opledger {

Event begin_guard(LedgerState& state, const Instant& now, std::string_view cause) {
  ++state.restores;
  if (!std::exchange(state.guard_is_on, true)) state.guard_since = state.restores;
  state.restored_at = now;
  return {.type = EventType::admin, .data = Json::object({{"action", "guard_on"}, {"cause", cause}})};
}

bool was_edited_under_guard(const Tool& tool, const LedgerState& state) {
  return tool.lineage->edited_under_guard >= std::max<std::int64_t>(state.guard_since, 1);
}

Transaction guard_after_failover(const Record& state_record, const Instant& now, std::string_view salt) {
  LedgerState state = LedgerState::decode(state_record);
  const Event event = begin_guard(state, now, "the database failed over or was restored");
  return {.writes = {{std::string(keys::state), state.encode()}},
          .events = {lone_event("", "", event, now.wall, salt)}};
}

}  // namespace opledger
