#include "engine/progress.hpp"

#include <algorithm>

#include "engine/jobs.hpp"
#include "engine/tasks.hpp"
#include "rules/attempts.hpp"
#include "rules/doubt.hpp"
#include "rules/evidence.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;

constexpr Duration store_retry_delay = 500ms;
// How long past its deadline another node gets to record its own attempt's verdict.
constexpr Duration other_node_grace = 2s;

bool runs_here(const Engine& engine, const std::string& operation_id, std::int64_t token) {
  for (auto [job, last] = engine.running.equal_range(operation_id); job != last; ++job) {
    if (job->second == token) return true;
  }
  return false;
}

void apply_guard(const Engine& engine, Entry& entry) {
  Operation& op = entry.op;
  if (op.restores >= engine.state.restores || !op.occupies_resource()) return;
  op.restores = engine.state.restores;
  entry.is_edited = true;
  if (entry.tool->read_only) return;
  // The attempt in the backup may have been heartbeating for long after.
  if (op.attempt) on_attempt_lost(entry);
  on_restore(entry, elapsed_between(engine.state.restored_at, op.age.read_at).least);
}

void watch_attempt(const Engine& engine, Entry& entry) {
  const Operation& op = entry.op;
  if (!op.attempt || runs_here(engine, op.id, op.attempt->token)) return;
  const bool may_run_elsewhere = op.attempt->by_caller || engine.store.is_shared();
  const Duration left = op.attempt->deadline + (op.attempt->by_caller ? 0ms : other_node_grace) - op.age.least;
  if (!may_run_elsewhere || left <= 0ms) {
    on_attempt_lost(entry);
  } else if (entry.is_due()) {
    entry.wake_in(left);
  }
}

// Without a worker or a slot, time must still bring review and expiry.
void look_again_later(Change& change, const Entry& entry) {
  const Duration delay = std::clamp(entry.tool->retry.review_after / 4, 100ms, Duration(1min));
  change.then([&engine = change.engine(), id = entry.op.id, delay] {
    engine.loop.post([&engine, id, delay] { engine.hooks.schedule(id, delay); });
  });
}

void offer_to_worker(Change& change, Entry& entry, Action action) {
  Engine& engine = change.engine();
  if (auto seat = engine.limiter.is_closed() ? nullptr : engine.waiters.worker_for(entry.op))
    return give_task(change, entry, action, seat);
  escalate_if_overdue(entry);
  change.then([&engine, &entry] { engine.waiters.want_worker(entry.op); });
  look_again_later(change, entry);
}

void start_or_park(Change& change, Entry& entry, Action action, const Step& step, Limiter::Permit slot) {
  Engine& engine = change.engine();
  if (!slot || !slot->is_of(step.pool) || engine.limiter.is_closed())
    slot = engine.limiter.try_take(step.pool, entry.tool->provider.concurrency);
  if (slot) return start_job(change, entry, action, std::move(slot));
  change.then([&engine, &entry, &step] {
    engine.limiter.park(step.pool, entry.op.tenant, entry.op.id, engine.waiters.is_awaited(entry.op.id));
  });
  look_again_later(change, entry);
}

}  // namespace

void drive(Change& change, Entry& entry, Limiter::Permit slot) {
  Engine& engine = change.engine();
  apply_guard(engine, entry);
  watch_attempt(engine, entry);
  // The lookup or poll that is running here will move it on.
  if (runs_here(engine, entry.op.id, running_inquiry) && entry.op.status != Status::queued) return;
  const Action action = next_action(entry);
  if (action == Action::none) return;
  const Tool& tool = *entry.tool;
  const Step& step = action == Action::send ? *tool.send : action == Action::lookup ? tool.lookup->step : *tool.poll;
  if (step.executor) {
    start_or_park(change, entry, action, step, std::move(slot));
  } else {
    offer_to_worker(change, entry, action);
  }
}

Task<Operation> update_reading(Engine& engine, std::string operation_id, ReadingEdit edit, Limiter::Permit slot) {
  const Locks::Lock lock = co_await engine.locks.take(ref_of(operation_id).value_or(OperationRef()).intent);
  for (;;) {
    Change change(engine);
    Entry* entry = co_await change.find(operation_id);
    if (entry == nullptr)
      throw Error(Code::not_found, concat("There is no operation ", excerpt(operation_id, 60), "."));
    // Evidence must be weighed against what a lost history may have done.
    apply_guard(engine, *entry);
    // Its heartbeats may have been held up, but here it is known to run.
    if (entry->op.in_doubt() && runs_here(engine, operation_id, running_function))
      on_heartbeat(*entry, running_function);
    if (edit) co_await edit(change, *entry);
    drive(change, *entry, slot);
    const CommitResult ending = co_await change.commit();
    if (ending == CommitResult::committed) co_return std::move(entry->op);
  }
}

Task<Operation> update(Engine& engine, std::string operation_id, Edit edit) {
  return update_reading(engine, std::move(operation_id), [edit = std::move(edit)](Change&, Entry& entry) -> Task<> {
    edit(entry);
    co_return;
  });
}

Task<> apply_findings(Change& change, Entry& entry, Inquiry inquiry, const Findings& findings) {
  std::vector<std::string> owned_elsewhere;
  for (const auto& found : findings.found) {
    const std::string& id = found.verdict.outcome_id;
    if (id.empty()) continue;
    const std::string owner =
        co_await change.read(keys::owner(change.engine().names, entry.op.tenant, entry.op.tool, id));
    if (!owner.empty() && owner != entry.op.id && id != entry.op.outcome_id) owned_elsewhere.push_back(id);
  }
  entry.op.age.advance(change.engine().loop.now());
  entry.is_edited = true;
  on_findings(entry, inquiry, findings, owned_elsewhere);
}

Task<> wake(Engine& engine, std::string operation_id, Limiter::Permit slot) {
  try {
    const Operation op = co_await update_reading(engine, operation_id, nullptr, std::move(slot));
    // Waking early changes nothing, so no commit has asked for the next wake.
    if (op.next_step > op.age.likely) engine.hooks.schedule(op.id, *op.next_step - op.age.likely);
  } catch (const Error& error) {
    if (error.code() != Code::not_found) engine.hooks.schedule(operation_id, store_retry_delay);
  } catch (...) {
    detail::log_escaped_exception();
    engine.hooks.schedule(operation_id, 1min);
  }
}

Task<> resume_in_lane(Engine& engine, std::string operation_id, Limiter::Permit slot) {
  // A line of operations that no longer want their slots must not hand it down one stack.
  co_await engine.loop.yield();
  co_await wake(engine, std::move(operation_id), std::move(slot));
}

}  // namespace opledger
