#include "guard.hpp"

namespace opledger {

Task<> raise_guard(Engine& engine, std::string cause) {
  return change_state(engine, [&engine, cause = std::move(cause)](LedgerState& state, Transaction& transaction) {
    ++state.restores;
    state.guard_is_on = true;
    state.restored_at = engine.loop.now();
    transaction.events.push_back(admin_event(engine, Json::object({{"action", "guard_on"}, {"cause", cause}})));
  });
}

Task<> end_guard(Engine& engine, const Caller& caller, Ruling ruling) {
  Json data = Json::object({{"action", "guard_off"}, {"token", caller.token}});
  data.add("by", ruling.by);
  data.add("note", ruling.note);
  return change_state(engine, [&engine, data = std::move(data)](LedgerState& state, Transaction& transaction) {
    if (std::exchange(state.guard_is_on, false)) transaction.events.push_back(admin_event(engine, data));
  });
}

Json describe_guard(const Engine& engine) {
  Json guard = Json::object({{"on", engine.state.guard_is_on}, {"restores", engine.state.restores}});
  if (!engine.state.guard_is_on) return guard;
  Json blind = Json::array();
  for (const auto& [name, tool] : engine.tools) {
    if (!tool->read_only && !can_prove_absence(*tool, *tool->request)) blind.push(name);
  }
  guard.add("since", format_time(engine.state.restored_at.wall));
  guard.add("tools_needing_review", std::move(blind));
  return guard;
}

}  // namespace opledger
