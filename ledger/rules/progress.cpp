#include "rules/progress.hpp"

#include "rules/attempts.hpp"
#include "rules/callers.hpp"
#include "rules/doubt.hpp"
#include "rules/facts.hpp"
#include "rules/holds.hpp"
#include "rules/limits.hpp"
#include "rules/pauses.hpp"
#include "rules/resources.hpp"
#include "rules/undoing.hpp"

namespace opledger {
namespace {

// How long past its deadline another engine gets to record its own attempt's verdict.
constexpr Duration other_engine_grace = 2s;

void apply_guard(const LedgerState& state, Entry& entry) {
  Operation& op = entry.op;
  if (op.restores >= state.restores || !op.occupies_resource()) return;
  op.restores = state.restores;
  entry.is_edited = true;
  if (entry.tool->read_only) return;
  // The attempt in the backup may have been heartbeating for long after.
  if (op.attempt) on_attempt_lost(entry);
  on_restore(entry, elapsed_between(state.restored_at, op.age.read_at).least);
}

void watch_attempt(const Situation& situation, Entry& entry) {
  const Operation& op = entry.op;
  if (!op.attempt || situation.node.runs(op.id, op.attempt->token)) return;
  const bool may_run_elsewhere = op.attempt->by_caller || situation.has_other_engines;
  const Duration left = op.attempt->deadline + (op.attempt->by_caller ? 0ms : other_engine_grace) - op.age.least;
  if (!may_run_elsewhere || left <= 0ms) {
    on_attempt_lost(entry);
  } else if (entry.is_due()) {
    entry.wake_in(left);
  }
}

const Step& step_for(const Tool& tool, Action action) {
  if (action == Action::lookup) return tool.lookup->step;
  return action == Action::send ? *tool.send : action == Action::facts ? *tool.facts : *tool.poll;
}

void start(Change& change, Entry& entry, Action action, const Step& step) {
  effect::Job job{&entry, action, &step};
  if (action == Action::send) {
    job.token = static_cast<std::int64_t>(change.situation.node.random() >> 16) | 1;
    begin_attempt(entry, job.token, !step.executor);
  } else {
    job.inquiry = begin_inquiry(entry);
  }
  change.then(job);
}

}  // namespace

void catch_up(Change& change, Entry& entry) {
  apply_guard(change.situation.state, entry);
  // Its heartbeats may have been held up, but here it is known to run.
  if (entry.op.in_doubt() && change.situation.node.runs(entry.op.id, running_function))
    on_heartbeat(entry, running_function);
}

void drive(Change& change, Entry& entry) {
  const NodeView& node = change.situation.node;
  apply_guard(change.situation.state, entry);
  watch_attempt(change.situation, entry);
  release_from_pause(entry);
  look_for_caller(node, entry);
  entry.op.next_review.reset();
  if (entry.tool->hold && entry.op.took_effect() && !entry.op.is_watched()) time_hold(change, entry);
  if (entry.op.hold) watch_hold(change, entry);
  if (entry.op.undo) pursue_undo(change, entry);
  do_without_facts(change, entry);
  // It may have begun to wait under a version that did not count such writes.
  if (waits_uncounted(entry.op)) entry.is_edited = true;
  // The inquiry that is running here will move it on.
  const bool is_to_be_sent = entry.op.status == Status::queued && !entry.op.facts_wanted;
  if (node.runs(entry.op.id, running_inquiry) && !is_to_be_sent) return;
  const Action action = next_action(entry);
  if (action == Action::none) return;
  if (entry.op.status == Status::queued && entry.op.wants_resource && !take_resource_if_free(change, entry)) {
    entry.is_stalled = true;
    return change.then(effect::WantResource{&entry});
  }
  const Tool& tool = *entry.tool;
  const Step& step = step_for(tool, action);
  if (step.executor ? node.has_capacity(step.pool, tool.provider.concurrency)
                    : node.has_worker(entry.op, tool, false)) {
    return start(change, entry, action, step);
  }
  entry.is_stalled = true;
  if (step.executor) {
    change.then(effect::Park{&entry, &step});
  } else {
    escalate_if_overdue(entry);
    change.then(effect::WantWorker{&entry});
  }
}

}  // namespace opledger
