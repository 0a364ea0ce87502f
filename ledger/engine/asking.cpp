// What the user's own systems are asked before a call is admitted: whether it is allowed, and the facts.

#include "engine/internal.hpp"

namespace opledger {
namespace {

// For an executor to report its own timeout. A function cannot be stopped, and is left behind after this.
constexpr Duration timeout_grace = 1s;

struct Reading {
  Signal ended;
  Verdict verdict = Verdict::unknown("There was no answer within the timeout.");
};

Task<> read_into(std::shared_ptr<Reading> reading, std::shared_ptr<Executor> executor, Job job,
                 [[maybe_unused]] Limiter::Permit permit) {
  reading->verdict = co_await run_surely(*executor, std::move(job));
  reading->ended.notify();
}

}  // namespace

Task<Limiter::Permit> Engine::take_permit(const Caller& caller, const PreparedCall& call, const Step& step,
                                          Duration deadline) {
  const Tool& tool = *call.tool;
  const auto claim = std::make_shared<Limiter::Claim>(Limiter::Claim{Signal(loop_)});
  claim->permit = limiter_.try_take(step.pool, tool.provider.concurrency);
  if (!claim->permit && !is_closed()) {
    limiter_.park(step.pool, call.call.context.tenant, claim);
    co_await wait_while_present(loop_, claim->granted, caller, std::max(deadline, loop_.now().steady + tool.timeout));
  }
  co_return std::move(claim->permit);
}

Job Engine::job_for(const PreparedCall& call) const {
  return {.bindings = {.tool = call.tool->name,
                       .arguments = call.call.arguments,
                       .context = call.call.context,
                       .tenant_values = tenant_values(call.call.context.tenant)},
          .deadline = loop_.now().steady + call.tool->timeout};
}

// Anything but a clear yes denies.
Task<> Engine::authorize(const Caller& caller, const PreparedCall& call, Duration deadline) {
  const Step& step = *call.tool->authorize;
  const Limiter::Permit permit = co_await take_permit(caller, call, step, deadline);
  if (!permit) throw Error(Code::overloaded, "The permission check had no room for this call in time.");
  Job job = job_for(call);
  const Verdict verdict = co_await step.executor->run(std::move(job));
  if (verdict.kind != Verdict::Kind::succeeded)
    throw Error(Code::forbidden, "The permission check did not allow this call.");
}

Task<Verdict> Engine::read_facts(const Caller& caller, const PreparedCall& call, Duration deadline) {
  const Step& step = *call.tool->facts;
  Limiter::Permit permit = co_await take_permit(caller, call, step, deadline);
  if (!permit) throw Error(Code::overloaded, "There was no room to read the facts for this call in time.");
  const auto reading = std::make_shared<Reading>(Reading{Signal(loop_)});
  spawn(read_into(reading, step.executor, job_for(call), std::move(permit)));
  co_await reading->ended.wait(call.tool->timeout + timeout_grace);
  co_return reading->verdict;
}

}  // namespace opledger
