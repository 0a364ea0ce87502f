#include "rules/holds.hpp"

#include "rules/consequences.hpp"
#include "rules/limits.hpp"
#include "rules/undoing.hpp"

namespace opledger {
namespace {

using State = Hold::State;

constexpr std::size_t confirms_max = 100;
// As seconds this is the year 5138, and as milliseconds 1973.
constexpr std::int64_t least_milliseconds = 100'000'000'000;

std::optional<Duration> moment_in(const Json& value) {
  const std::string text = value.is_number() || value.is_string() ? value.text() : "";
  const auto count = parse_integer(std::string_view(text).substr(0, text.find('.')));
  // Without a zone it may be hours out.
  const auto zone = text.find_last_of("Zz+-");
  if (!count)
    return zone != std::string::npos && zone > std::string_view("2026-01-01").size() ? parse_time(text) : std::nullopt;
  // Anything else is a span, a date in digits, or a provider's way of saying "never".
  if (*count < least_milliseconds / 100 || *count > 100 * least_milliseconds) return std::nullopt;
  return Duration(*count < least_milliseconds ? *count * 1000 : *count);
}

void move_to(Entry& entry, State state, std::string_view reason) {
  entry.op.hold->state = state;
  Json data = Json::object({{"state", name_of(state)}, {"reason", reason}});
  data.add("lapses_at", lapses_at(entry.op));
  entry.record(EventType::hold, std::move(data));
}

void leave_to_person(Entry& entry, const std::string& reason) {
  move_to(entry, State::uncertain, reason);
  if (!entry.op.undo) entry.op.undo.emplace();
  fail_undo(entry, reason);
}

// A confirm would reach only that one.
const Entry* other_owner(Change& change, const Entry& entry) {
  const Entry* owner =
      entry.op.outcome_id.empty() ? nullptr : change.find(owner_of(change, entry, entry.op.outcome_id));
  return owner != nullptr && owner != &entry && owner->op.status != Status::reversed ? owner : nullptr;
}

void lapse(Entry& entry) {
  Operation& op = entry.op;
  move_to(entry, State::lapsed, "Nothing confirmed it in time.");
  if (!entry.tool->undo) return leave_to_provider(entry);
  if (!op.undo) op.undo.emplace();
  if (op.undo->state == Undoing::State::cannot) op.undo->state = Undoing::State::waiting;
  op.undo->is_urgent = true;
}

}  // namespace

void time_hold(Change& change, Entry& entry) {
  Operation& op = entry.op;
  const Expiry& expiry = *entry.tool->hold;
  // What took effect before its tool made holds is none.
  const bool had_effect = entry.stored.status == Status::succeeded || entry.stored.status == Status::pending;
  if (op.hold ? expiry.span || op.hold->state > State::confirming : had_effect) return;
  std::optional<Duration> until = expiry.span ? std::optional(op.hold_from + *expiry.span) : std::nullopt;
  if (const auto wall = expiry.span ? std::nullopt : moment_in(op.result.at(expiry.pointer))) {
    if (op.hold && op.hold->expiry == *wall) return;
    until = op.age.likely + (*wall - entry.wall());
  }
  if (op.hold && !until) return;
  const bool is_new = !op.hold;
  if (is_new) op.hold = Hold{.restores = change.situation.state.restores - (entry.stored.may_be_forgotten ? 1 : 0)};
  op.hold->until = until;
  if (until && !expiry.span) op.hold->expiry = op.wall_at(*until);
  move_to(entry, op.hold->state, is_new ? "It is a hold." : "The provider has moved its expiry.");
}

void watch_hold(Change& change, Entry& entry) {
  Operation& op = entry.op;
  const Hold& hold = *op.hold;
  if (!op.took_effect() || hold.state != State::held || (!hold.until && op.status == Status::pending)) return;
  if (const Entry* other = other_owner(change, entry)) {
    leave_to_person(entry,
                    concat("The provider gave it the id of ", other->op.id, ", so releasing one may release both."));
  } else if (hold.until > op.age.likely) {
    op.next_review = hold.until;
  } else if (!entry.tool->send) {
    // Another node may have the tool.
    op.next_review = op.age.likely + entry.tool->retry.max_delay;
  } else if (!entry.tool->hold) {
    move_to(entry, State::kept, "Its tool no longer makes holds.");
  } else if (!hold.until) {
    const std::string& pointer = entry.tool->hold->pointer;
    leave_to_person(entry,
                    concat("It is not known when it lapses: its result has ", excerpt(op.result.at(pointer).dump(), 60),
                           " at ", pointer, ", which is no time with a zone."));
  } else if (!doubt_hold(change, entry)) {
    lapse(entry);
  }
}

void leave_to_provider(Entry& entry) {
  entry.conclude(Status::reversed);
  entry.decide(Status::reversed, "Its tool has no undo, so the provider is taken to have released it.");
}

bool doubt_hold(Change& change, Entry& entry) {
  const auto& hold = entry.op.hold;
  if (!hold || hold->state != State::held || hold->restores >= change.situation.state.restores) return false;
  leave_to_person(entry, "It is to be released, but the history that a restore lost may have confirmed it.");
  return true;
}

Entry& hold_to_confirm(Change& change, const PreparedCall& call) {
  const std::string& tool = call.tool->confirms->tool;
  Entry* held = change.find(change.read(owner_key(change, call.call.context.tenant, tool, call.confirmed_outcome)));
  // Were it on its way, it could be found after this confirm, and then be released.
  if (held == nullptr)
    throw Error(Code::precondition_failed, concat("No ", tool, " has the id ", excerpt(call.confirmed_outcome, 80),
                                                  ". It takes the outcome_id of one."));
  const Operation& op = held->op;
  const auto refuse = [&](std::string_view what) {
    throw Error(Code::hold_lapsed, concat("The ", tool, ' ', excerpt(op.outcome_id, 80), ' ', what, '.'));
  };
  if (op.hold_has_lapsed()) refuse("was not confirmed in time, and has lapsed");
  if (!op.took_effect()) refuse(op.status == Status::reversed ? "has been undone" : "is not in effect");
  const bool is_uncertain = op.hold && op.hold->state == State::uncertain;
  if (!op.undo_id.empty() || (op.undo && op.undo->state != Undoing::State::cannot && !is_uncertain))
    refuse("is being undone");
  if (op.hold && op.hold->confirms.size() >= confirms_max)
    throw Error(Code::limit_exceeded, concat("It has ", confirms_max, " confirms already."));
  return *held;
}

bool is_for_a_later_write(Change& change, const PreparedCall& call, const Operation& earlier) {
  const bool confirms = !earlier.confirms.empty();
  const auto& link = confirms ? call.tool->confirms : call.tool->undoes;
  const Entry* target =
      link && earlier.told_for() ? change.find(confirms ? earlier.confirms : earlier.undo_of) : nullptr;
  const std::string& outcome_id = confirms ? call.confirmed_outcome : call.undone_outcome;
  if (target == nullptr || target->op.outcome_id != outcome_id) return false;
  const std::string& owner = change.read(owner_key(change, earlier.tenant, link->tool, outcome_id));
  return !owner.empty() && owner != target->op.id;
}

void follow_confirm(Change& change, Entry& confirm) {
  Entry* held = change.find(confirm.op.confirms);
  if (held == nullptr || !held->op.hold) return;
  Operation& op = held->op;
  Hold& hold = *op.hold;
  const bool is_listed = contains(hold.confirms, confirm.op.id);
  if (hold.state == State::lapsed || (!is_listed && !confirm.is_new && (!op.took_effect() || !op.undo_id.empty()))) {
    if (confirm.op.status == Status::succeeded)
      confirm.alert("late_confirm",
                    concat("It succeeded after it was given up on, and ", op.id, " has been released since."));
    return;
  }
  const std::vector<std::string> before = hold.confirms;
  if (!is_listed) hold.confirms.push_back(confirm.op.id);
  State state = hold.state == State::kept ? State::kept : State::held;
  std::erase_if(hold.confirms, [&](const std::string& id) {
    const Entry* each = change.find(id);
    if (each == nullptr || each->op.status == Status::failed || each->op.status == Status::denied) return true;
    state = std::max(state, is_settled(each->op.status) ? State::confirmed : State::confirming);
    return false;
  });
  if (op.undo && is_settled(confirm.op.status)) held->review_soon();
  // This confirm may be why it could not be undone.
  if (op.undo && op.undo->state == Undoing::State::cannot && hold.state != State::kept &&
      !counts_against_limits(confirm.op.status)) {
    op.undo->state = Undoing::State::waiting;
    held->is_edited = true;
  }
  held->is_edited = held->is_edited || hold.confirms != before;
  if (state == hold.state) return;
  if (hold.state == State::uncertain && op.undo) {
    op.undo->state = Undoing::State::waiting;
    if (!op.undo->is_asked) op.undo.reset();
  }
  op.next_review.reset();
  if (state == State::held || op.undo) held->review_soon();
  move_to(*held, state, concat(confirm.op.id, ", which confirms it, is ", name_of(confirm.op.status), "."));
}

const Entry* standing_confirm(Change& change, const Operation& op) {
  for (const auto& id : op.hold ? op.hold->confirms : std::vector<std::string>()) {
    if (const Entry* confirm = change.find(id); confirm != nullptr && counts_against_limits(confirm->op.status))
      return confirm;
  }
  return nullptr;
}

std::string lapses_at(const Operation& op) {
  const bool is_open = op.took_effect() && op.hold && op.hold->state <= State::confirming && op.hold->until;
  return is_open ? format_time(op.hold->expiry > 0ms ? op.hold->expiry : op.wall_at(*op.hold->until)) : "";
}

}  // namespace opledger
