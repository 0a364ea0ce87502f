#include "rules/pauses.hpp"

#include <algorithm>

namespace opledger {
namespace {

// Every commit reads the state, so only the event has the whole text.
constexpr std::size_t remark_bytes_kept = 200;

}  // namespace

bool is_paused(const LedgerState& state, const Tool& tool, std::string_view tenant) {
  return !tool.read_only && std::any_of(state.pauses.begin(), state.pauses.end(), [&](const StoredPause& pause) {
    return (pause.tenant.empty() || pause.tenant == tenant) &&
           (pause.tool.empty() || pause.tool == tool.name || contains(tool.lineage->names, pause.tool));
  });
}

Json describe_pause(const StoredPause& pause) {
  Json json = Json::object();
  json.add("tool", pause.tool);
  json.add("tenant", pause.tenant);
  json.add("token", pause.token);
  json.add("by", pause.by);
  json.add("note", pause.note);
  return json;
}

std::optional<Event> begin_pause(LedgerState& state, StoredPause pause) {
  auto& pauses = state.pauses;
  const auto same = std::find_if(pauses.begin(), pauses.end(), [&](const StoredPause& other) {
    return other.tool == pause.tool && other.tenant == pause.tenant;
  });
  if (same != pauses.end() && (same->is_binding || !pause.is_binding)) return std::nullopt;
  if (same != pauses.end()) pauses.erase(same);
  // A pause of everything must always be possible.
  if (pauses.size() >= pauses_max && !(pause.tool.empty() && pause.tenant.empty()))
    throw Error(Code::limit_exceeded, concat("Already ", pauses_max, " pauses are in force. Use a wider one."));
  Event event{.data = describe_pause(pause)};
  event.data.add("action", "pause");
  pause.note = excerpt(pause.note, remark_bytes_kept);
  pause.by = excerpt(pause.by, remark_bytes_kept);
  pauses.push_back(std::move(pause));
  return event;
}

void hold_for_pause(Decision& d) {
  Operation& op = d.op;
  if (std::exchange(op.is_held, true)) return;
  d.decide(op.status, "A pause holds its send.");
}

void release_from_pause(Decision& d) {
  Operation& op = d.op;
  if (!op.is_held || d.is_paused) return;
  op.is_held = false;
  const bool is_queued = op.status == Status::queued;
  // What was read for it before the pause is old by now.
  if (op.facts_wanted || (is_queued && op.attempts == 0 && !op.approved_by.empty())) op.facts_wanted = op.age.least;
  d.wake_in(is_queued ? std::max(op.send_after - op.age.likely, 0ms) : 0ms);
  d.decide(op.status, "The pause has ended.");
}

void pause_on_alerts(Change& change, const Entry& entry) {
  const Operation& op = entry.op;
  for (const auto kind : entry.alerts) {
    if (!contains(entry.tool->pause_on, kind)) continue;
    // A tool that is one tenant's own is no reason to stop another's of the same name.
    const Catalog::Item* item = change.situation.catalog.item_for(op.tool, op.tenant);
    const StoredPause pause{.tool = entry.tool->name,
                            .tenant = item != nullptr ? item->entry.tenant : "",
                            .since = entry.wall(),
                            .token = "pause_on",
                            .note = concat(kind, " in ", op.id)};
    LedgerState& state = change.edit_state();
    // The evidence must be recorded even if there is no room for one more pause.
    if (state.pauses.size() >= pauses_max) return;
    if (const auto event = begin_pause(state, pause)) change.record(*event, pause.tenant, pause.tool);
  }
}

}  // namespace opledger
