#include "rules/undoing.hpp"

#include "rules/consequences.hpp"
#include "rules/holds.hpp"
#include "rules/undo_call.hpp"

namespace opledger {
namespace {

using State = Undoing::State;

bool came_to_nothing(const Operation& op) { return is_settled(op.status) && !op.took_effect(); }

bool has_ended(const Undoing& undo) {
  return undo.after.empty() && (undo.state == State::done || undo.state == State::cannot);
}

void move_to(Entry& entry, State state, const std::string& reason, Json data = Json::object()) {
  Undoing& undo = *entry.op.undo;
  if (undo.state == state && undo.reason == reason && data.members().empty()) return;
  undo.state = state;
  undo.reason = reason;
  data.add("state", name_of(state));
  data.add("reason", reason);
  data.add("operation_id", entry.op.undo_id);
  entry.record(EventType::undo, std::move(data));
}

Json remarks_of(const Ruling& ruling, const std::string& token) {
  Json data = Json::object({{"token", token}});
  data.add("by", ruling.by);
  data.add("note", ruling.note);
  return data;
}

void note_done(Entry& entry) {
  Undoing& undo = *entry.op.undo;
  entry.is_edited = entry.is_edited || undo.state != State::done;
  undo.state = State::done;
  undo.reason.clear();
}

// False if no undo is on record any more.
bool watch_its_undo(Change& change, Entry& entry) {
  Operation& op = entry.op;
  const Entry* undo = change.find(op.undo_id);
  if (undo != nullptr && undo->op.status == Status::succeeded) {
    reverse(entry, undo->op.id);
  } else if (undo != nullptr && !came_to_nothing(undo->op)) {
    move_to(entry, State::running, "");
  } else {
    const std::string id = std::exchange(op.undo_id, "");
    entry.is_edited = true;
    if (undo == nullptr || !undo->op.by_ledger) return false;
    fail_undo(entry, concat("Its undo ", id, " ended as ", name_of(undo->op.status),
                            undo->op.message.empty() ? "." : ": ", excerpt(undo->op.message)));
  }
  return true;
}

void begin_undo(Change& change, Entry& entry) {
  Operation& op = entry.op;
  try {
    if (const auto obstacle = open_undo(change, entry)) {
      if (op.undo->reason != *obstacle) op.undo->since = op.age.likely;
      if (op.age.likely - op.undo->since >= entry.tool->retry.review_after) return fail_undo(entry, *obstacle);
      op.next_review = op.age.likely + std::clamp((op.age.likely - op.undo->since) / 2, entry.tool->retry.first_delay,
                                                  std::max(entry.tool->retry.first_delay, entry.tool->retry.max_delay));
      return move_to(entry, State::waiting, *obstacle);
    }
  } catch (const Error& error) {
    if (error.code() == Code::store_unavailable) throw;
    return fail_undo(entry, concat("Its undo cannot be made. ", error.what()));
  }
  watch_its_undo(change, entry);
}

void wait_for_turn(Change& change, Entry& entry) {
  Undoing& undo = *entry.op.undo;
  Entry* later = change.find(undo.after);
  if (later == nullptr || !later->op.undo || has_ended(*later->op.undo)) {
    undo.after.clear();
    entry.is_edited = true;
  } else if (later->op.undo->then.empty()) {
    // It has passed the turn on once, and been taken up again since.
    later->op.undo->then = entry.op.id;
    later->is_edited = true;
  }
}

void take_back(Change& change, Entry& entry) {
  Operation& op = entry.op;
  Undoing& undo = *op.undo;
  if (undo.state == State::failed || undo.state == State::cannot) return;
  if (!op.undo_id.empty() && watch_its_undo(change, entry)) return;
  const auto wait = [&](const std::string& reason) { move_to(entry, State::waiting, reason); };
  if (op.erased) return move_to(entry, State::cannot, "Its arguments were erased.");
  if (!entry.tool->send) {
    // Another node may have the tool.
    op.next_review = op.age.likely + entry.tool->retry.max_delay;
    return wait(concat(op.tool, " is not declared."));
  }
  if (op.status == Status::pending) return wait("The provider is still working on it.");
  if (!entry.tool->undo && op.hold_has_lapsed()) return leave_to_provider(entry);
  if (const Entry* undone = change.find(op.undo_of);
      undone != nullptr && undone->op.request == op.request && !undo.is_urgent)
    return move_to(entry, State::done, "It only took back another write of its request.");
  if (!entry.tool->undo) return move_to(entry, State::cannot, concat(entry.tool->name, " declares no undo."));
  if (!undo.after.empty() && !undo.is_urgent) return wait(concat("The later write ", undo.after, " comes first."));
  if (const Entry* confirm = standing_confirm(change, op)) {
    if (confirm->op.status != Status::succeeded) return wait("Its confirm is not settled.");
    return move_to(entry, State::cannot, concat("It is confirmed by ", confirm->op.id, ", which stands."));
  }
  if (!doubt_hold(change, entry)) begin_undo(change, entry);
}

}  // namespace

void fail_undo(Entry& entry, const std::string& reason) {
  move_to(entry, State::failed, reason);
  entry.alert("undo_failed", reason);
}

void reverse(Entry& entry, const std::string& undo_id) {
  entry.conclude(Status::reversed);
  entry.op.undone_by = undo_id;
  entry.record(EventType::decision, Json::object({{"reason", "It was undone."}, {"undone_by", undo_id}}));
}

void on_undo_asked(Entry& entry, const input::UndoAsked& asked) {
  Operation& op = entry.op;
  if (entry.tool->read_only && !asked.is_of_request)
    throw Error(Code::wrong_state, "It only reads, so there is nothing to undo.");
  Undoing& undo = op.undo ? *op.undo : op.undo.emplace();
  entry.is_edited = true;
  if (asked.is_of_request) {
    undo.after = asked.after;
    undo.then = asked.then;
  } else {
    undo.is_urgent = true;
  }
  // Asking for this very write tries again. Asking for its request changes nothing that a person is to decide.
  const bool tries_again = !asked.is_of_request && undo.state >= State::cannot;
  if (std::exchange(undo.is_asked, true) && !tries_again) return;
  undo.token = asked.token;
  if (tries_again && op.hold && op.hold->state == Hold::State::uncertain) op.hold->state = Hold::State::lapsed;
  const bool keeps_state = undo.state != State::waiting && !tries_again;
  move_to(entry, keeps_state ? undo.state : State::waiting,
          keeps_state           ? undo.reason
          : asked.is_of_request ? "Its request is to be undone."
                                : "It is to be undone.",
          remarks_of(asked.remarks, asked.token));
}

void on_undo_resolved(Entry& entry, const Ruling& ruling, const std::string& token) {
  Operation& op = entry.op;
  if (ruling.resend || (!ruling.outcome_id.empty() && ruling.outcome_id != op.outcome_id))
    throw Error(Code::bad_request, "Its undo has failed. Rule that it stands or that it is gone, or undo it again.");
  if (!ruling.happened) {
    move_to(entry, State::done, "An operator has taken it back by hand.", remarks_of(ruling, token));
    entry.conclude(Status::reversed);
    return entry.decide(Status::reversed, "An operator ruled that it is no longer in effect.");
  }
  if (op.hold) op.hold->state = Hold::State::kept;
  move_to(entry, State::cannot, "An operator has let it stand.", remarks_of(ruling, token));
}

void pursue_undo(Change& change, Entry& entry) {
  Operation& op = entry.op;
  Undoing& undo = *op.undo;
  if (op.status == Status::queued || op.status == Status::awaiting_approval) {
    entry.fail("undone", "It was undone before it was sent.");
    entry.decide(Status::failed, op.message);
  }
  if (!undo.after.empty()) wait_for_turn(change, entry);
  if (op.took_effect()) take_back(change, entry);
  if (op.occupies_resource()) move_to(entry, State::waiting, "It is not known yet whether it took effect.");
  if (came_to_nothing(op)) note_done(entry);
  if (!has_ended(undo) || undo.then.empty()) return;
  entry.is_edited = true;
  if (Entry* earlier = change.find(std::exchange(undo.then, ""))) earlier->review_soon();
}

void follow_undo(Change& change, Entry& entry) {
  Operation& op = entry.op;
  if (op.undo && came_to_nothing(op)) note_done(entry);
  if (op.undo && (op.undo->state != State::done || !op.undo->then.empty())) entry.review_soon();
  // Nobody waits to hear of it, and nobody is to be refused for not having heard.
  if (op.by_ledger && op.took_effect()) entry.has_listener = entry.tell() || op.told;
  if (op.undo_of.empty() && (op.undoes.empty() || op.status != Status::succeeded)) return;
  Entry* target =
      is_settled(op.status) ? change.find(op.undo_of.empty() ? change.read(op.undoes) : op.undo_of) : nullptr;
  if (target == nullptr) return;
  if (op.status == Status::succeeded) {
    if (target->op.took_effect()) reverse(*target, op.id);
  } else if (op.status == Status::failed && target->op.undone_by == op.id) {
    entry.alert("undo_failed", concat("It has failed after all, so ", target->op.id, " may still be in effect."));
  } else if (target->op.undo_id == op.id && target->op.status != Status::reversed) {
    if (!op.by_ledger) target->op.undo_id.clear();
    target->is_edited = true;
    target->review_soon();
  }
}

Entry* write_to_undo(Change& change, const PreparedCall& call, const Entry* replaced) {
  const std::string &name = call.tool->undoes->tool, &tenant = call.call.context.tenant;
  const auto tool = change.situation.catalog.tool_of(name, tenant);
  if (!tool->undo && !tool->hold) return nullptr;
  Entry* target = change.find(change.read(owner_key(change, tenant, name, call.undone_outcome)));
  if (target == nullptr) return nullptr;
  const Entry* other = change.find(target->op.undo_id);
  if (other == nullptr || other == replaced || came_to_nothing(other->op)) return target;
  throw Error(Code::wrong_state,
              concat("That ", name, other->op.status == Status::succeeded ? " has been" : " is being",
                     " undone already, by ", other->op.id, ". Nothing was sent."));
}

}  // namespace opledger
