#include "engine/calls.hpp"

#include "engine/admission.hpp"
#include "engine/consequences.hpp"
#include "engine/progress.hpp"
#include "rules/answers.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;
using Kind = Admission::Kind;

constexpr Duration shared_poll_first = 5ms, shared_poll_max = 100ms;

class InFlight {
 public:
  explicit InFlight(Engine& engine) : engine_(engine) { ++engine_.calls; }
  InFlight(const InFlight&) = delete;
  ~InFlight() { --engine_.calls; }

 private:
  Engine& engine_;
};

// Anything but a clear yes denies.
Task<> authorize(Engine& engine, const Request& request) {
  const Tool& tool = *request.tool;
  Job job{.bindings = {.tool = tool.name,
                       .arguments = request.call.arguments,
                       .context = request.call.context,
                       .tenant_values = engine.tenant_values.find(request.call.context.tenant)},
          .deadline = engine.loop.now().steady + tool.timeout};
  const Verdict verdict = co_await tool.authorize->run(std::move(job));
  if (verdict.kind != Verdict::Kind::succeeded)
    throw Error(Code::forbidden, "The permission check did not allow this call.");
}

// Another node's commits wake nobody here, so on a shared store the record is read again from time to time.
Task<bool> await_news(Engine& engine, Waiter& waiter, Duration deadline, Duration& interval) {
  const Duration now = engine.loop.now().steady;
  const bool closing = engine.lanes.is_closed() && !engine.running.contains(waiter->latest->id);
  if (closing) co_return false;
  if (!engine.store.is_shared()) co_return co_await waiter.wait_until(deadline);
  const bool has_news = co_await waiter.wait_until(std::min(deadline, now + interval));
  if (has_news || now >= deadline) co_return has_news;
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
Task<> record_replay(Engine& engine, [[maybe_unused]] Turns::Turn turn, std::unique_ptr<Change> change) {
  const std::string id = change->entries().back().op.id;
  std::vector<Event> events = change->entries().back().events;
  change->let_linger();
  co_await engine.loop.yield();
  try {
    for (Ending ending = co_await change->commit(); ending == Ending::conflict; ending = co_await change->commit()) {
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
  const bool has_outcome = is_settled(entry.op.status) || entry.op.status == Status::pending;
  if (!has_outcome || entry.op.told || (caller.is_present && !caller.is_present())) return;
  entry.op.told = entry.op.age.likely;
  entry.is_edited = true;
}

// The resource's holder is on its way. True once it is worth asking again.
Task<bool> await_resource(Engine& engine, Waiter& waiter, Duration deadline) {
  Duration interval = shared_poll_first;
  while (waiter->latest->occupies_resource() && !waiter->latest->doubt) {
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

Task<> enter(Engine& engine, const Caller& caller, const Request& request, Entrance& entrance) {
  static const Caller bystander;
  Turns::Turn turn = co_await engine.turns.take(request.intent);
  auto change = std::make_unique<Change>(engine);
  Admission& admission = entrance.admission = co_await admit(*change, request);
  Entry& entry = *admission.entry;
  if (admission.kind == Kind::blocked) {
    Waiter& waiter = entrance.waiter.emplace(engine.waiters, bystander, entry.op.id, false);
    waiter->latest = std::make_shared<const Operation>(entry.op);
    co_return;
  }
  if (admission.kind == Kind::replayed && engine.state.fenced_to.empty() && !admission.changes_later_decisions &&
      &entry == &change->entries().back()) {
    entrance.reply = Reply{answer_from(entry.op, *request.tool, true), {}};
    engine.scope.spawn(record_replay(engine, std::move(turn), std::move(change)));
    co_return;
  }
  if (admission.kind != Kind::refused) {
    entrance.waiter.emplace(engine.waiters, caller, entry.op.id, true)->is_replay = admission.kind == Kind::replayed;
    note_told(entry, caller);
    drive(*change, entry);
  }
  const Ending ending = co_await change->commit();
  if (ending == Ending::over_limit)
    throw Error(Code::limit_exceeded,
                concat("This would pass a limit of ", request.tool->name, ": ", describe_limits(*request.tool), "."));
  if (ending == Ending::conflict) entrance.waiter.reset();
  if (ending == Ending::committed && admission.kind == Kind::refused) entrance.reply = Reply{admission.refusal, {}};
}

Task<Reply> run_admitted(Engine& engine, const Caller& caller, const Call& call) {
  if (engine.store.is_shared() && !engine.find_tool(call.tool)) co_await refresh_state(engine);
  const Request request = prepare(engine, caller, call);
  const Duration deadline =
      engine.loop.now().steady + std::min(call.wait.value_or(default_wait(*request.tool)), wait_max);
  if (request.tool->authorize) co_await authorize(engine, request);
  // Calls that came together take each stage together, which keeps its code in the processor's cache.
  co_await engine.loop.yield();
  for (;;) {
    Entrance entrance;
    co_await enter(engine, caller, request, entrance);
    if (entrance.admission.kind == Kind::blocked) {
      // The holder may have come to rest while its record was being read.
      auto holder = co_await read_operation(engine.store, (*entrance.waiter)->latest->id);
      if (holder && !holder->occupies_resource()) continue;
      const bool is_free = co_await await_resource(engine, *entrance.waiter, deadline);
      if (is_free) continue;
      co_await record_refusal(engine, caller, call, entrance.admission.refusal);
      co_return Reply{std::move(entrance.admission.refusal), {}};
    }
    if (entrance.waiter) entrance.reply = co_await await_answer(engine, *entrance.waiter, deadline);
    if (!entrance.reply) {
      // The conflict may have been another node changing this tool's identity.
      if (engine.store.is_shared()) (void)prepare(engine, caller, call);
      continue;
    }
    entrance.reply->answer.ignored_changes = std::move(entrance.admission.ignored_changes);
    co_return std::move(*entrance.reply);
  }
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
    co_await update(engine, op.id, tell);
  }
  const Operation& op = *waiter->latest;
  co_return Reply{answer_from(op, *engine.tool_of(op), waiter->is_replay), std::move(waiter->task)};
}

Task<Reply> run_call(Engine& engine, const Caller& caller, Call call) {
  if (engine.lanes.is_closed()) co_return Reply{refusal(Code::overloaded, "The ledger is shutting down."), {}};
  if (engine.calls >= Engine::calls_max)
    co_return Reply{refusal(Code::overloaded, concat("Already ", Engine::calls_max, " calls are waiting.")), {}};
  const InFlight in_flight(engine);
  Reply reply;
  try {
    call.context.tenant = caller.tenant_for(call.context);
    co_return co_await run_admitted(engine, caller, call);
  } catch (const Error& error) {
    reply.answer = refusal(error);
    if (error.code() == Code::overloaded || error.code() == Code::store_unavailable) co_return reply;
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
