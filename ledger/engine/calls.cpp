#include "engine/calls.hpp"

#include "engine/admission.hpp"
#include "engine/consequences.hpp"
#include "engine/progress.hpp"
#include "rules/answers.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;
using Kind = Admission::Kind;

constexpr Duration shared_poll_first = 5ms, shared_poll_max = 100ms, admission_wait = 50ms;

class InFlight {
 public:
  InFlight(Engine& engine, std::string tenant) : engine_(engine), tenant_(std::move(tenant)) {
    if (!engine_.calls.has_room(tenant_, Engine::calls_max))
      throw Error(Code::overloaded, concat("Already ", Engine::calls_max, " calls are waiting."));
    engine_.calls.add(tenant_);
  }
  InFlight(const InFlight&) = delete;
  ~InFlight() { engine_.calls.remove(tenant_); }

 private:
  Engine& engine_;
  std::string tenant_;
};

// Anything but a clear yes denies.
Task<> authorize(Engine& engine, const Caller& caller, const Request& request, Duration deadline) {
  const Tool& tool = *request.tool;
  const auto claim = std::make_shared<Limiter::Claim>(Limiter::Claim{Signal(engine.loop)});
  claim->permit = engine.limiter.try_take(tool.authorize->pool, tool.provider.concurrency);
  if (!claim->permit && !engine.limiter.is_closed()) {
    engine.limiter.park(tool.authorize->pool, request.call.context.tenant, claim);
    co_await wait_while_present(engine.loop, claim->granted, caller,
                                std::max(deadline, engine.loop.now().steady + tool.timeout));
  }
  if (!claim->permit) throw Error(Code::overloaded, "The permission check had no room for this call in time.");

  Job job{.bindings = {.tool = tool.name,
                       .arguments = request.call.arguments,
                       .context = request.call.context,
                       .tenant_values = engine.tenant_values.find(request.call.context.tenant)},
          .deadline = engine.loop.now().steady + tool.timeout};
  const Verdict verdict = co_await tool.authorize->executor->run(std::move(job));
  if (verdict.kind != Verdict::Kind::succeeded)
    throw Error(Code::forbidden, "The permission check did not allow this call.");
}

// Another node's commits wake nobody here, so on a shared store the record is read again from time to time.
Task<bool> await_news(Engine& engine, Waiter& waiter, Duration deadline, Duration& interval) {
  const Duration now = engine.loop.now().steady;
  const bool closing = engine.limiter.is_closed() && !engine.running.contains(waiter->latest->id);
  if (closing) co_return false;
  if (!engine.store.is_shared()) co_return co_await waiter.wait_until(deadline);
  const bool has_news = co_await waiter.wait_until(std::min(deadline, now + interval));
  if (has_news || now >= deadline || !waiter->is_present()) co_return has_news;
  interval = std::min(interval * 2, shared_poll_max);
  if (engine.running.contains(waiter->latest->id)) co_return true;
  const auto known = waiter->latest;
  try {
    auto read = co_await read_operation(engine.store, known->id);
    if (read && waiter->latest == known) waiter->latest = std::make_shared<const Operation>(std::move(*read));
  } catch (const Error&) {
    interval = shared_poll_max;
  }
  co_return true;
}

// The answer has gone already. The turn is kept until the line is durable, so that the chain does not fork.
Task<> record_replay(Engine& engine, [[maybe_unused]] Locks::Lock lock, std::unique_ptr<Change> change) {
  const std::string id = change->entries().back().op.id;
  std::vector<Event> events = change->entries().back().events;
  change->let_linger();
  co_await engine.loop.yield();
  try {
    for (CommitResult ending = co_await change->commit(); ending == CommitResult::conflict; ending = co_await change->commit()) {
      change = std::make_unique<Change>(engine);
      Entry* entry = co_await change->find(id);
      if (entry == nullptr) co_return;
      for (const auto& event : events) entry->record(event.type, event.data);
    }
  } catch (const Error&) {
    co_return;
  }
}

void note_told(Entry& entry, const Caller& caller) {
  if (!entry.op.is_resting() || entry.op.told || caller.has_left()) return;
  entry.is_edited = entry.tell() || entry.is_edited;
}

// True once the resource's holder is no longer on its way.
Task<bool> await_holder(Engine& engine, const Caller& caller, std::string holder_id, Duration deadline) {
  const Caller bystander{.is_present = caller.is_present};
  Waiter waiter(engine.waiters, bystander, holder_id, false);
  // Read only now that commits are announced, since it may just have come to rest.
  auto holder = co_await read_operation(engine.store, holder_id);
  if (!waiter->latest) waiter->latest = std::make_shared<const Operation>(std::move(holder).value());
  for (Duration interval = shared_poll_first; waiter->latest->is_on_its_way();) {
    const bool has_time = co_await await_news(engine, waiter, deadline, interval);
    if (!has_time) co_return false;
  }
  co_return true;
}

/// One try at admitting a call, under its intent's turn. It leaves a reply, or a waiter, or neither after a conflict.
struct Entrance {
  std::optional<Reply> reply;
  std::optional<Waiter> waiter;
  Admission admission;
};

Task<> enter(Engine& engine, const Caller& caller, const Request& request, bool is_first, Entrance& entrance) {
  Locks::Lock lock = co_await engine.locks.take(request.intent);
  auto change = std::make_unique<Change>(engine);
  Admission& admission = entrance.admission = co_await admit(*change, request, is_first);
  if (admission.kind == Kind::blocked) co_return;
  Entry& entry = *admission.entry;

  if (admission.kind == Kind::replayed && engine.state.fenced_to.empty() && !admission.changes_later_decisions &&
      &entry == &change->entries().back()) {
    entrance.reply = Reply{answer_from(entry.op, *request.tool, true), {}};
    engine.scope.spawn(record_replay(engine, std::move(lock), std::move(change)));
    co_return;
  }
  if (admission.kind != Kind::refused) {
    entrance.waiter.emplace(engine.waiters, caller, entry.op.id, true)->is_replay = admission.kind == Kind::replayed;
    note_told(entry, caller);
    drive(*change, entry);
  }
  const CommitResult ending = co_await change->commit();
  if (ending == CommitResult::over_limit)
    throw Error(Code::limit_exceeded,
                concat("This would pass a limit of ", request.tool->name, ": ", describe_limits(*request.tool), "."));
  if (ending == CommitResult::conflict) entrance.waiter.reset();
  if (ending == CommitResult::committed && admission.kind == Kind::refused) entrance.reply = Reply{admission.refusal, {}};
}

Task<Reply> run_request(Engine& engine, const Caller& caller, const Request& request, Duration deadline) {
  std::optional<Queues::Ticket> ticket;
  if (!request.resource.empty() && !request.tool->read_only)
    ticket.emplace(engine.queues, concat(request.call.context.tenant, '\0', request.resource));
  if (request.tool->authorize) co_await authorize(engine, caller, request, deadline);
  // Calls that came together take each stage together, which keeps its code in the processor's cache.
  co_await engine.loop.yield();

  for (bool has_time = true;;) {
    // Only a new write waits for its place in line: a retry is answered wherever it stands.
    const bool is_first = !ticket || ticket->is_first();
    Entrance entrance;
    co_await enter(engine, caller, request, is_first, entrance);
    if (entrance.admission.kind == Kind::blocked) {
      Answer& refusal = entrance.admission.refusal;
      if (is_first) {
        has_time = co_await await_holder(engine, caller, refusal.operation_id, deadline);
      } else if (has_time || !refusal.error) {
        // With no write on its way, those ahead are only being admitted, which is no reason to refuse this one.
        const Duration until = has_time ? deadline : engine.loop.now().steady + admission_wait;
        has_time = co_await wait_while_present(engine.loop, ticket->signal, caller, until);
        continue;
      }
      if (has_time) continue;
      ticket.reset();
      co_await record_refusal(engine, caller, request.call, refusal);
      co_return Reply{std::move(refusal), {}};
    }
    if (!entrance.waiter && !entrance.reply) continue;
    ticket.reset();
    if (entrance.waiter) entrance.reply = co_await await_answer(engine, *entrance.waiter, deadline);
    entrance.reply->answer.ignored_changes = std::move(entrance.admission.ignored_changes);
    co_return std::move(*entrance.reply);
  }
}

Task<Reply> run_admitted(Engine& engine, const Caller& caller, const Call& call, const PlaceInTurn* place) {
  if (engine.store.is_shared() && !engine.find_tool(call.tool)) co_await refresh_state(engine);
  Request request = co_await prepare(engine, caller, call);
  const Duration wait = std::min(call.wait.value_or(default_wait(*request.tool)), wait_max);
  if (place == nullptr) co_return co_await run_request(engine, caller, request, engine.loop.now().steady + wait);

  request.is_in_turn = true;
  request.occasion = place->occasion;
  std::list<Queues::Ticket> tickets;
  if (!request.resource.empty())
    tickets.emplace_back(engine.queues, concat(place->turn->id, " resource ", request.resource));
  if (request.tool->has_declared_scope())
    tickets.emplace_back(engine.queues, concat(place->turn->id, " scope ", request.tool->replay_scope));
  place->is_in_line.set();
  // Those ahead have deadlines of their own.
  for (auto& ticket : tickets) {
    while (!ticket.is_first()) co_await ticket.signal.wait(wait_max);
  }
  const std::string& scope = request.tool->replay_scope;
  auto& stalled = place->turn->stalled_scopes;
  if (stalled.contains(scope)) {
    throw Error(Code::resource_busy,
                "An earlier call of this turn, which this one must follow, is not settled yet. Nothing was sent. Learn "
                "its outcome, and then call again.");
  }
  Reply reply = co_await run_request(engine, caller, request, place->turn->began + wait);
  const bool is_on_its_way = reply.answer.status == Status::queued || reply.answer.status == Status::sending;
  if (is_on_its_way && request.tool->has_declared_scope()) stalled.insert(scope);
  co_return reply;
}

}  // namespace

Duration default_wait(const Tool& tool) { return std::max<Duration>(30s, tool.timeout + 10s); }

Task<Reply> await_answer(Engine& engine, Waiter& waiter, Duration deadline) {
  Duration interval = shared_poll_first;
  const auto is_answerable = [&] { return waiter->latest->is_resting() || !waiter->task.is_null(); };
  for (bool has_time = true; has_time && !is_answerable();) {
    has_time = co_await await_news(engine, waiter, deadline, interval);
    // Its next step may have found no worker only because this one was held by another commit.
    if (has_time && waiter->can_take_task() && engine.waiters.take_wanted(*waiter->latest))
      co_await wake(engine, waiter->latest->id);
  }
  if (waiter->promises > 0) co_await waiter.wait_until(0ms);
  if (const Operation& op = *waiter->latest; op.took_effect() && !op.told) {
    // It was settled elsewhere, by a commit that knew nothing of this caller.
    const Edit tell = [&](Entry& entry) { note_told(entry, *waiter->caller); };
    try {
      co_await update(engine, op.id, tell);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the outcome is durable, and a refusal would deny it.
    }
  }
  const Operation& op = *waiter->latest;
  co_return Reply{answer_from(op, *engine.tool_of(op), waiter->is_replay), std::move(waiter->task)};
}

Task<Reply> run_call(Engine& engine, const Caller& caller, Call call, const PlaceInTurn* place) {
  if (engine.limiter.is_closed()) co_return Reply{refusal(Code::overloaded, "The ledger is shutting down."), {}};
  std::optional<InFlight> in_flight;
  Reply reply;
  try {
    call.context.tenant = caller.tenant_for(call.context);
    in_flight.emplace(engine, call.context.tenant);
    co_return co_await run_admitted(engine, caller, call, place);
  } catch (const Error& error) {
    reply.answer = refusal(error);
    if (error.code() == Code::overloaded || error.code() == Code::store_unavailable) co_return reply;
  } catch (...) {
    detail::log_escaped_exception();
    co_return Reply{refusal(Code::store_unavailable, "The call failed inside the ledger; its log has the cause."), {}};
  }
  co_await record_refusal(engine, caller, call, reply.answer);
  co_return reply;
}

Task<> record_refusal(Engine& engine, const Caller& caller, const Call& call, const Answer& refusal) {
  // What was refused may be huge, or not text at all.
  const Context& context = call.context;
  const Call brief{.call_id = excerpt(call.call_id),
                   .context = {.actor = excerpt(context.actor), .request = excerpt(context.request)}};
  Event event{.type = "refusal", .data = describe_call(brief, caller.token)};
  event.data.add("arguments", excerpt(call.arguments.text(), 4096));
  event.data.add("code", refusal.error->code);
  event.data.add("reason", excerpt(refusal.error->message, 2000));
  const std::string tenant = caller.covers(context.tenant) ? excerpt(context.tenant, 256) : "";
  Transaction transaction{
      .events = {lone_event(tenant, excerpt(call.tool, 128), event, engine.loop.now().wall, engine.loop.random_hex())}};
  co_await engine.store.commit(std::move(transaction));
  const Operation none{.tenant = tenant, .tool = engine.find_tool(call.tool) ? call.tool : ""};
  engine.hooks.on_event(none, event);
}

}  // namespace opledger
