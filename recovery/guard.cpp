#include "guard.hpp"

#include "rules/guard.hpp"

namespace opledger {

Task<> raise_guard(Engine& engine, std::string cause) {
  return engine.change_state([&engine, cause = std::move(cause)](LedgerState& state, std::vector<Event>& events) {
    events.push_back(begin_guard(state, engine.loop().now(), cause));
  });
}

Task<> end_guard(Engine& engine, const Caller& caller, Ruling ruling) {
  Json data = Json::object({{"action", "guard_off"}, {"token", caller.token}});
  data.add("by", ruling.by);
  data.add("note", ruling.note);
  return engine.change_state([data = std::move(data)](LedgerState& state, std::vector<Event>& events) {
    if (std::exchange(state.guard_is_on, false)) events.push_back({.data = data});
  });
}

Json describe_guard(const Engine& engine, const Tenants& tenants) {
  Json guard = Json::object({{"on", engine.state().guard_is_on}, {"restores", engine.state().restores}});
  if (!engine.state().guard_is_on) return guard;
  Json blind = Json::array();
  for (const auto& tool : engine.catalog().tools(tenants)) {
    if (!tool->read_only && (was_edited_under_guard(*tool, engine.state()) || !can_prove_absence(*tool)))
      blind.push(tool->name);
  }
  guard.add("since", format_time(engine.state().restored_at.wall));
  guard.add("tools_needing_review", std::move(blind));
  return guard;
}

}  // namespace opledger
