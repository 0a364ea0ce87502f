// A call's way: it is read, waits for its place in line, is admitted, and waits for its answer.

#include "base/background.hpp"
#include "engine/internal.hpp"
#include "rules/answers.hpp"
#include "rules/arguments.hpp"
#include "rules/consequences.hpp"

namespace opledger {
namespace {

using Kind = Admission::Kind;

constexpr std::size_t calls_max = 20'000;  // Being admitted or waiting, in all.
constexpr Duration shared_poll_first = 5ms, shared_poll_max = 100ms, admission_wait = 50ms;

constexpr const char* shutting_down = "The ledger is shutting down.";

class InFlight {
 public:
  InFlight(Shares& calls, std::string tenant) : calls_(calls), tenant_(std::move(tenant)) {
    if (!calls_.has_room(tenant_, calls_max))
      throw Error(Code::overloaded, concat("Already ", calls_max, " calls are waiting."));
    calls_.add(tenant_);
  }
  InFlight(const InFlight&) = delete;
  ~InFlight() { calls_.remove(tenant_); }

 private:
  Shares& calls_;
  std::string tenant_;
};

[[noreturn]] void refuse_unknown_tool(const Catalog& catalog, const Call& call) {
  std::vector<std::string> names;
  for (const auto& tool : catalog.tools(std::vector{call.context.tenant})) names.push_back(tool->name);
  const std::string hint = names.empty() ? "" : concat(" The nearest is \"", nearest(call.tool, names), "\".");
  throw Error(Code::unknown_tool, concat("There is no tool \"", excerpt(call.tool, 80), "\".", hint));
}

}  // namespace

/// One try at admitting a call. It leaves a reply, or a waiter, or neither after a conflict.
struct Engine::Entrance {
  std::optional<Reply> reply;
  std::optional<Waiter> waiter;
  Admission admission;
};

Task<PreparedCall> Engine::prepare_call(const Caller& caller, const Call& call, const CallInTurn* in_turn) {
  check_envelope(call);
  if (store_.is_shared() && !catalog_.find(call.tool, call.context.tenant)) co_await refresh();
  const auto tool = catalog_.find(call.tool, call.context.tenant);
  if (!tool) refuse_unknown_tool(catalog_, call);
  PreparedCall prepared;
  try {
    if (weight_of(*tool, call) < light_bytes_max) prepared = prepare(names_, tool, call, Effort::light);
  } catch (const Error& error) {
    if (error.code() != Code::too_large) throw;
  }
  if (!prepared.tool) {
    const Names names = names_;
    const auto read = [&] { return prepare(names, tool, call, Effort::full); };
    prepared = co_await compute_by_size(loop_, light_bytes_max, read);
  }
  if (prepared.intents.empty())
    prepared.intents.push_back({tool->sameness, names_.digest({"once", loop_.random_hex()})});
  prepared.token = caller.token;
  prepared.is_in_turn = in_turn != nullptr;
  // Models reuse call ids, so one counts only within a request.
  prepared.occasion = in_turn != nullptr ? in_turn->occasion : call.context.request.empty() ? "" : call.call_id;
  // This throws unless it replays, so that a permission check is never shown arguments that no revision took.
  const CallInput trial{prepared};
  if (prepared.refusal) co_await load_and_decide(trial, likely_keys(prepared), nullptr, nullptr);
  co_return prepared;
}

// Anything but a clear yes denies.
Task<> Engine::authorize(const Caller& caller, const PreparedCall& call, Duration deadline) {
  const Tool& tool = *call.tool;
  const auto claim = std::make_shared<Limiter::Claim>(Limiter::Claim{Signal(loop_)});
  claim->permit = limiter_.try_take(tool.authorize->pool, tool.provider.concurrency);
  if (!claim->permit && !is_closed()) {
    limiter_.park(tool.authorize->pool, call.call.context.tenant, claim);
    co_await wait_while_present(loop_, claim->granted, caller, std::max(deadline, loop_.now().steady + tool.timeout));
  }
  if (!claim->permit) throw Error(Code::overloaded, "The permission check had no room for this call in time.");

  Job job{.bindings = {.tool = tool.name,
                       .arguments = call.call.arguments,
                       .context = call.call.context,
                       .tenant_values = tenant_values(call.call.context.tenant)},
          .deadline = loop_.now().steady + tool.timeout};
  const Verdict verdict = co_await tool.authorize->executor->run(std::move(job));
  if (verdict.kind != Verdict::Kind::succeeded)
    throw Error(Code::forbidden, "The permission check did not allow this call.");
}

// Another node's commits wake nobody here, so on a shared store the record is read again from time to time.
Task<bool> Engine::await_news(Waiter& waiter, Duration deadline, Duration& interval) {
  const Duration now = loop_.now().steady;
  const bool closing = is_closed() && !is_running(waiter->latest->id);
  if (closing) co_return false;
  if (!store_.is_shared()) co_return co_await waiter.wait_until(deadline);
  const bool has_news = co_await waiter.wait_until(std::min(deadline, now + interval));
  if (has_news || now >= deadline || !waiter->is_present()) co_return has_news;
  interval = std::min(interval * 2, shared_poll_max);
  if (is_running(waiter->latest->id)) co_return true;
  const auto known = waiter->latest;
  try {
    auto read = co_await read_operation(store_, known->id);
    if (read && waiter->latest == known) waiter->latest = std::make_shared<const Operation>(std::move(*read));
  } catch (const Error&) {
    interval = shared_poll_max;
  }
  co_return true;
}

// The answer has gone already. The lock is kept until the line is durable, so that the next change need not conflict.
Task<> Engine::record_replay([[maybe_unused]] Locks::Lock lock, Outcome outcome) {
  outcome.transaction.pace = Pace::lingering;
  co_await loop_.yield();
  try {
    const CommitResult result = co_await commit(outcome);
    const Update again{.what = input::Replayed{outcome.subject->events.back().data}, .holds_lock = true};
    if (result == CommitResult::conflict) co_await update(outcome.subject->op.id, again);
  } catch (const Error&) {
    co_return;
  }
}

// True once the resource's holder is no longer on its way.
Task<bool> Engine::await_holder(const Caller& caller, std::string holder_id, Duration deadline) {
  const Caller bystander{.is_present = caller.is_present};
  Waiter waiter(waiters_, bystander, holder_id, false);
  // Read only now that commits are announced, since it may just have come to rest.
  auto holder = co_await read_operation(store_, holder_id);
  if (!waiter->latest) waiter->latest = std::make_shared<const Operation>(std::move(holder).value());
  for (Duration interval = shared_poll_first; waiter->latest->is_on_its_way();) {
    const bool has_time = co_await await_news(waiter, deadline, interval);
    if (!has_time) co_return false;
  }
  co_return true;
}

Task<> Engine::enter(const Caller& caller, const PreparedCall& call, bool is_first, Entrance& entrance) {
  Locks::Lock held = co_await lock(call.intents.front().digest);
  // Operations that open within one millisecond keep their order, unless the clock was set back.
  const std::int64_t now_us = loop_.now().wall.count() * 1000;
  const bool is_crowded = now_us <= last_opened_us_ && last_opened_us_ - now_us < 1'000'000;
  const CallInput input{call, is_first, last_opened_us_ = is_crowded ? last_opened_us_ + 1 : now_us};
  Outcome outcome = co_await load_and_decide(input, likely_keys(call), &caller, nullptr);
  entrance.admission = std::move(outcome.admission);
  const Kind kind = entrance.admission.kind;
  if (kind == Kind::blocked || kind == Kind::outdated) co_return;
  // Its caller can ask the next process, where a queued write would have to wait for one.
  if (kind == Kind::opened && is_closed()) throw Error(Code::overloaded, shutting_down);
  const Operation& op = outcome.subject->op;
  if (kind == Kind::replayed_as_before) {
    entrance.reply = Reply{answer_from(op, *call.tool, true), {}};
    spawn(record_replay(std::move(held), std::move(outcome)));
    co_return;
  }
  if (kind != Kind::refused) {
    Waiter& waiter = entrance.waiter.emplace(waiters_, caller, op.id, true);
    waiter->is_replay = kind == Kind::replayed;
    if (caller.runs_tasks) waiter->tools = {call.call.tool};
  }
  const CommitResult result = co_await commit(outcome);
  if (result == CommitResult::over_limit)
    throw Error(Code::limit_exceeded,
                concat("This would pass a limit of ", call.tool->name, ": ", describe_limits(*call.tool), "."));
  if (result == CommitResult::conflict) entrance.waiter.reset();
  if (result == CommitResult::committed && kind == Kind::refused)
    entrance.reply = Reply{entrance.admission.refusal, {}};
}

Task<Reply> Engine::run_prepared(const Caller& caller, const Call& call, PreparedCall prepared,
                                 const CallInTurn* in_turn, Duration deadline) {
  std::optional<Queues::Ticket> ticket;
  if (!prepared.resources.empty() && !prepared.tool->read_only)
    ticket.emplace(queues_, concat(call.context.tenant, '\0', prepared.resources.back()));
  if (prepared.tool->authorize) co_await authorize(caller, prepared, deadline);
  // Calls that came together take each stage together, which keeps its code in the processor's cache.
  co_await loop_.yield();

  for (bool has_time = true;;) {
    // Only a new write waits for its place in line: a retry is answered wherever it stands.
    const bool is_first = !ticket || ticket->is_first();
    Entrance entrance;
    co_await enter(caller, prepared, is_first, entrance);
    if (entrance.admission.kind == Kind::outdated) {
      prepared = co_await prepare_call(caller, call, in_turn);
      if (prepared.tool->authorize) co_await authorize(caller, prepared, deadline);
    }
    if (entrance.admission.kind == Kind::blocked) {
      Answer& refusal = entrance.admission.refusal;
      if (is_first) {
        has_time = co_await await_holder(caller, refusal.operation_id, deadline);
      } else if (has_time || !refusal.error) {
        // With no write on its way, those ahead are only being admitted, which is no reason to refuse this one.
        const Duration until = has_time ? deadline : loop_.now().steady + admission_wait;
        has_time = co_await wait_while_present(loop_, ticket->signal, caller, until);
        continue;
      }
      if (has_time) continue;
      ticket.reset();
      co_await record_refusal(caller, prepared.call, refusal);
      co_return Reply{std::move(refusal), {}};
    }
    if (!entrance.waiter && !entrance.reply) continue;
    ticket.reset();
    if (entrance.waiter) entrance.reply = co_await await_answer(*entrance.waiter, deadline);
    entrance.reply->answer.ignored_changes = std::move(entrance.admission.ignored_changes);
    co_return std::move(*entrance.reply);
  }
}

Task<Reply> Engine::run_call(const Caller& caller, const Call& call, const CallInTurn* in_turn) {
  PreparedCall prepared = co_await prepare_call(caller, call, in_turn);
  const std::shared_ptr<const Tool> tool = prepared.tool;
  const Duration wait = std::min(call.wait.value_or(default_wait(*tool)), wait_max);
  if (in_turn == nullptr)
    co_return co_await run_prepared(caller, call, std::move(prepared), nullptr, loop_.now().steady + wait);

  std::list<Queues::Ticket> tickets;
  if (!prepared.resources.empty())
    tickets.emplace_back(queues_, concat(in_turn->turn->id, " resource ", prepared.resources.back()));
  if (tool->has_declared_scope())
    tickets.emplace_back(queues_, concat(in_turn->turn->id, " scope ", tool->replay_scope));
  in_turn->is_in_line.set();
  // Those ahead have deadlines of their own.
  for (auto& ticket : tickets) {
    while (!ticket.is_first()) co_await ticket.signal.wait(wait_max);
  }
  const std::string& scope = tool->replay_scope;
  auto& stalled = in_turn->turn->stalled_scopes;
  if (stalled.contains(scope)) {
    throw Error(Code::resource_busy,
                "An earlier call of this turn, which this one must follow, is not settled yet. Nothing was sent. Learn "
                "its outcome, and then call again.");
  }
  Reply reply = co_await run_prepared(caller, call, std::move(prepared), in_turn, in_turn->turn->began + wait);
  const bool is_on_its_way = reply.answer.status == Status::queued || reply.answer.status == Status::sending;
  if (is_on_its_way && tool->has_declared_scope()) stalled.insert(scope);
  co_return reply;
}

Task<Reply> Engine::await_answer(Waiter& waiter, Duration deadline) {
  Duration interval = shared_poll_first;
  const auto is_answerable = [&] { return waiter->latest->is_resting() || !waiter->task.is_null(); };
  for (bool has_time = true; has_time && !is_answerable();) {
    has_time = co_await await_news(waiter, deadline, interval);
    // Its next step may have found no worker only because this one was held by another commit.
    if (has_time && waiter->can_take_task() && waiters_.take_wanted(*waiter->latest)) co_await wake(waiter->latest->id);
  }
  if (waiter->promises > 0) co_await waiter.wait_until(0ms);
  if (const Operation& op = *waiter->latest; op.took_effect() && !op.told) {
    // It was settled elsewhere, by a commit that knew nothing of this caller.
    try {
      if (waiter->is_present()) co_await apply(op.id, input::Told());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the outcome is durable, and a refusal would deny it.
    }
  }
  const Operation& op = *waiter->latest;
  co_return Reply{answer_from(op, *catalog_.tool_of(op), waiter->is_replay), std::move(waiter->task)};
}

Task<Reply> Engine::call(const Caller& caller, Call call, const CallInTurn* in_turn) {
  if (is_closed()) co_return Reply{refusal(Code::overloaded, shutting_down), {}};
  std::optional<InFlight> in_flight;
  Reply reply;
  try {
    call.context.tenant = caller.tenant_for(call.context);
    in_flight.emplace(calls_, call.context.tenant);
    co_return co_await run_call(caller, call, in_turn);
  } catch (const Error& error) {
    reply.answer = refusal(error);
    if (error.code() == Code::overloaded || error.code() == Code::store_unavailable) co_return reply;
  } catch (...) {
    detail::log_escaped_exception();
    co_return Reply{refusal(Code::store_unavailable, "The call failed inside the ledger; its log has the cause."), {}};
  }
  co_await record_refusal(caller, call, reply.answer);
  co_return reply;
}

Task<> Engine::record_refusal(const Caller& caller, const Call& call, const Answer& refusal) {
  // What was refused may be huge, or not text at all.
  const Context& context = call.context;
  const Call brief{.call_id = excerpt(call.call_id),
                   .context = {.actor = excerpt(context.actor), .request = excerpt(context.request)}};
  Event event{.type = EventType::refusal, .data = describe_call(brief, caller.token)};
  event.data.add("arguments", excerpt(call.arguments.text(), 4096));
  event.data.add("code", refusal.error->code);
  event.data.add("reason", excerpt(refusal.error->message, 2000));
  const std::string tenant = caller.covers(context.tenant) ? excerpt(context.tenant, 256) : "";
  Transaction transaction{.events = {line_for(event, tenant, excerpt(call.tool, 128))}};
  co_await store_.commit(std::move(transaction));
  const Operation none{.tenant = tenant, .tool = catalog_.find(call.tool, tenant) ? call.tool : ""};
  hooks_.on_event(none, event);
}

}  // namespace opledger
