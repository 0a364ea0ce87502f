#include "rules/invariants.hpp"

#include "base/text.hpp"

namespace opledger {

const char* broken_invariant(const Operation& op) {
  const bool is_sending = op.status == Status::sending;
  if (op.status == Status::refused) return "it has no state";
  if (op.attempt.has_value() != is_sending) return "it must have an attempt exactly while it is sending";
  if (op.in_doubt() && !op.doubt) return "it is in doubt with no record of why";
  if (op.doubt && !op.in_doubt() && !is_sending) return "its state hides a doubt";
  return nullptr;
}

void assert_invariants(const Outcome& outcome) {
  for (const auto& entry : *outcome.entries) {
    const Operation& op = entry.op;
    const char* broken = broken_invariant(op);
    require(broken == nullptr, broken);
    require(op.status == entry.recorded_status, "each change of state has an event");
    require(entry.stored.status != Status::reversed || op.status == Status::reversed, "a reversal is final");
    require(op.status != Status::awaiting_approval || entry.is_new || entry.stored.is_provisional ||
                entry.stored.status == op.status,
            "approval is asked for only at the start");
    require(op.attempts == entry.stored.attempts || op.attempts == entry.stored.attempts + 1,
            "a decision begins at most one attempt");
  }
  for (const auto& effect : outcome.effects) {
    const auto* job = std::get_if<effect::Job>(&effect);
    if (job == nullptr || job->action != Action::send) continue;
    const Entry& entry = *job->entry;
    const Operation& op = entry.op;
    require(op.attempt && op.attempt->token == job->token && entry.must_be_written(), "a send is on record first");
    require(!entry.is_paused, "nothing is sent under a pause");
    require(!entry.lacks_caller, "a function that needs its caller is not run without it");
    require(!op.is_watched() || op.attempts == op.attempts_waived + 1, "a watched call is sent once");
    require(!op.is_provisional && !op.facts_wanted, "nothing is sent before its facts allow it");
    require(!op.wants_resource, "nothing is sent before it has its resource");
    require(!op.undo || op.doubt, "what is to be undone is sent only to settle a doubt");
    require(op.frozen == entry.request->digest, "a send is of the frozen request");
    require(!op.doubt || op.attempt->under_live_key || entry.provider.idempotent,
            "a write in doubt is resent only if that is harmless");
  }
}

}  // namespace opledger
