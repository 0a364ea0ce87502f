#include "engine/jobs.hpp"

#include <algorithm>

#include "engine/progress.hpp"
#include "rules/attempts.hpp"
#include "rules/evidence.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;

constexpr Duration store_retry_delay = 200ms;
constexpr const char* failed_inside = "It failed inside the ledger, whose log has the cause.";

/// Marks a job as running on this node.
class Running {
 public:
  Running(Engine& engine, std::string operation_id, std::int64_t token)
      : engine_(engine), id_(std::move(operation_id)), token_(token) {
    engine_.running.emplace(id_, token_);
    ++engine_.jobs;
  }
  Running(const Running&) = delete;
  ~Running() {
    end();
    --engine_.jobs;
  }

  /// Called by the edit that records its result, so that the same commit can start the next job.
  void end() {
    if (std::exchange(has_ended_, true)) return;
    const auto [first, last] = engine_.running.equal_range(id_);
    engine_.running.erase(std::find_if(first, last, [&](const auto& job) { return job.second == token_; }));
  }

 private:
  Engine& engine_;
  std::string id_;
  std::int64_t token_;
  bool has_ended_ = false;
};

// An executor should not throw. If one does, nothing is known of what it did.
Task<Verdict> run_surely(Executor& executor, Job job) {
  try {
    co_return co_await executor.run(std::move(job));
  } catch (...) {
    detail::log_escaped_exception();
    co_return Verdict::unknown(failed_inside);
  }
}

// What a provider said is never dropped: it waits here until the store is back.
Task<> record_surely(Engine& engine, std::string operation_id, ReadingEdit edit) {
  for (;;) {
    try {
      co_await update_reading(engine, operation_id, edit);
      co_return;
    } catch (const Error& error) {
      if (error.code() == Code::not_found) co_return;
    } catch (...) {
      // Recovery takes it from here, as after a crash.
      engine.hooks.schedule(operation_id, store_retry_delay);
      throw;
    }
    co_await engine.loop.sleep(store_retry_delay);
  }
}

// A function that cannot be stopped keeps its attempt from ending, and says so durably before each deadline passes.
Task<> keep_alive(Engine& engine, std::string operation_id, std::int64_t token, Duration timeout,
                  std::shared_ptr<bool> is_running) {
  for (Duration delay = timeout; *is_running; delay = std::max(timeout / 3, 10ms)) {
    co_await engine.loop.sleep(delay);
    const ReadingEdit edit = [&](Change&, Entry& entry) -> Task<> {
      if (*is_running) on_overrun(entry, token);
      entry.is_edited = *is_running;
      co_return;
    };
    if (*is_running) co_await record_surely(engine, operation_id, edit);
  }
}

Task<> run_attempt(Engine& engine, std::shared_ptr<const Tool> tool, std::string operation_id, std::int64_t token,
                   Job job, Limiter::Permit slot) {
  const Running running(engine, operation_id, token);
  Executor& executor = *tool->send->executor;
  const auto is_running = executor.may_overrun() ? std::make_shared<bool>(true) : nullptr;
  std::optional<Running> function;
  if (is_running) function.emplace(engine, operation_id, running_function);
  if (is_running) engine.scope.spawn(keep_alive(engine, operation_id, token, tool->timeout, is_running));
  const Verdict verdict = co_await run_surely(executor, std::move(job));
  if (is_running) *is_running = false;
  function.reset();
  slot.reset();
  ReadingEdit edit = [&](Change&, Entry& entry) -> Task<> {
    on_verdict(entry, token, verdict);
    co_return;
  };
  co_await record_surely(engine, operation_id, std::move(edit));
}

Task<> run_inquiry(Engine& engine, std::shared_ptr<const Tool> tool, std::string operation_id, Action action,
                   Inquiry inquiry, Job job, Limiter::Permit slot) {
  Running running(engine, operation_id, running_inquiry);
  Findings findings;
  Verdict verdict;
  if (action == Action::lookup) {
    try {
      findings = co_await tool->lookup->step.executor->find(std::move(job));
    } catch (...) {
      detail::log_escaped_exception();
      findings.error = failed_inside;
    }
  } else {
    verdict = co_await run_surely(*tool->poll->executor, std::move(job));
  }
  slot.reset();
  const ReadingEdit edit = [&](Change& change, Entry& entry) -> Task<> {
    running.end();
    if (action == Action::lookup) {
      co_await apply_findings(change, entry, inquiry, findings);
    } else {
      on_poll(entry, verdict);
      entry.is_edited = true;
    }
  };
  co_await record_surely(engine, operation_id, edit);
}

Task<> mark_unsent(Engine& engine, std::string operation_id, std::int64_t token) {
  const Running running(engine, operation_id, token);
  const ReadingEdit edit = [token](Change&, Entry& entry) -> Task<> {
    if (entry.op.attempt && entry.op.attempt->token == token) {
      on_verdict(entry, token, Verdict::retry_later("The store could not confirm the attempt, so it was not sent."));
    }
    co_return;
  };
  co_await record_surely(engine, operation_id, edit);
}

}  // namespace

std::int64_t record_attempt(Change& change, Entry& entry, bool by_caller) {
  Engine& engine = change.engine();
  const auto token = static_cast<std::int64_t>(engine.loop.random() >> 16) | 1;
  begin_attempt(entry, token, by_caller);
  change.if_indeterminate([&engine, &entry, token] { engine.scope.spawn(mark_unsent(engine, entry.op.id, token)); });
  return token;
}

void start_job(Change& change, Entry& entry, Action action, Limiter::Permit slot) {
  Engine& engine = change.engine();
  const Duration deadline = entry.op.age.read_at.steady + entry.tool->timeout;
  if (action == Action::send) {
    const auto token = record_attempt(change, entry, false);
    change.then([&engine, &entry, token, deadline, slot = std::move(slot)]() mutable {
      Job job{engine.bindings_for(entry.op), deadline, entry.request};
      engine.scope.spawn(run_attempt(engine, entry.tool, entry.op.id, token, std::move(job), std::move(slot)));
    });
    return;
  }
  const Inquiry inquiry = begin_inquiry(entry);
  change.then([&engine, &entry, action, inquiry, deadline, slot = std::move(slot)]() mutable {
    Job job{engine.bindings_for(entry.op, inquiry.places_ahead), deadline, nullptr};
    engine.scope.spawn(run_inquiry(engine, entry.tool, entry.op.id, action, inquiry, std::move(job), std::move(slot)));
  });
}

}  // namespace opledger
