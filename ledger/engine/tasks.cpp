#include "engine/tasks.hpp"

#include "base/background.hpp"
#include "engine/calls.hpp"
#include "engine/jobs.hpp"
#include "engine/progress.hpp"
#include "rules/answers.hpp"
#include "rules/attempts.hpp"
#include "rules/evidence.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;

struct Ticket {
  std::string operation_id;
  Action action = Action::none;
  std::int64_t token = 0;  // An attempt's token, or the least age at which an inquiry began.
  std::int64_t places_ahead = 0;
  std::int64_t restores = 0;
  bool is_for_a_call = false;  // Else a worker polled for it, and its answer tells no caller.
  bool is_replay = false;
};

std::string sign(const Names& names, const Ticket& ticket) {
  const std::string text = concat(ticket.operation_id, '.', static_cast<int>(ticket.action), '.', ticket.token, '.',
                                  ticket.places_ahead, '.', ticket.restores, '.',
                                  static_cast<int>(ticket.is_for_a_call), '.', static_cast<int>(ticket.is_replay));
  return concat(text, '.', names.digest({"task", text}));
}

Ticket verify(const Names& names, const std::string& task_id) {
  const auto parts = split(task_id, '.');
  if (parts.size() == 8) {
    const auto number = [&](std::size_t i) { return parse_integer(parts[i]).value_or(0); };
    Ticket ticket{
        std::string(parts[0]), static_cast<Action>(number(1) & 3), number(2), number(3), number(4), number(5) == 1,
        number(6) == 1};
    if (secrets_equal(sign(names, ticket), task_id)) return ticket;
  }
  throw Error(Code::not_found, "There is no such task.");
}

}  // namespace

void give_task(Change& change, Entry& entry, Action action, const Waiters::Handle& seat) {
  Engine& engine = change.engine();
  Ticket ticket{.operation_id = entry.op.id,
                .action = action,
                .restores = entry.op.restores,
                .is_for_a_call = seat->tells,
                .is_replay = seat->is_replay};
  if (action == Action::send) {
    ticket.token = record_attempt(change, entry, true);
  } else {
    const Inquiry inquiry = begin_inquiry(entry);
    ticket.token = inquiry.began.count();
    ticket.places_ahead = inquiry.places_ahead;
  }
  change.promise_to(seat);
  change.then([&engine, &entry, seat, ticket] {
    const Duration left = entry.op.age.read_at.steady + entry.tool->timeout - engine.loop.now().steady;
    seat->task =
        describe_job(name_of(ticket.action), engine.bindings_for(entry.op, ticket.places_ahead), std::max(left, 0ms));
    seat->task.set("id", sign(engine.names, ticket));
  });
}

Task<Json> next_task(Engine& engine, const Caller& caller, std::vector<std::string> tools, Duration wait) {
  const Duration deadline = engine.loop.now().steady + wait;
  Waiter waiter(engine.waiters, caller, tools);
  for (bool has_time = true; has_time && waiter->task.is_null() && waiter->is_present() && !engine.limiter.is_closed();) {
    if (const auto wanted = engine.waiters.take_wanted(tools, caller)) {
      co_await wake(engine, *wanted);
      co_await waiter.wait_until(0ms);
    } else {
      has_time = co_await waiter.wait_until(deadline);
    }
  }
  co_return waiter->task;
}

Task<Reply> report_task(Engine& engine, const Caller& caller, std::string task_id, Json report, bool is_abandoned) {
  const Ticket ticket = verify(engine.names, task_id);
  const Field body(report);
  const Operation before = co_await read_visible(engine.store, caller, ticket.operation_id);
  const auto tool = engine.tool_of(before);
  const Bindings bindings = engine.bindings_for(before);
  const ReadValue read_value = [&](const Json& value) {
    return tool->read_value ? tool->read_value(value, bindings) : Verdict::succeeded("", value);
  };
  const auto read = [&] {
    return ticket.action == Action::lookup ? std::pair(read_findings(body, read_value), Verdict())
                                           : std::pair(Findings(), read_report(body, read_value));
  };
  const auto news = co_await compute_by_size(engine.loop, report.size_in_bytes(), read);
  const Findings& findings = news.first;
  const Verdict& verdict = news.second;
  const auto wait = body["wait"].duration();

  std::optional<Waiter> waiter;
  if (ticket.is_for_a_call && !is_abandoned)
    waiter.emplace(engine.waiters, caller, ticket.operation_id, true)->is_replay = ticket.is_replay;
  const ReadingEdit edit = [&](Change& change, Entry& entry) -> Task<> {
    entry.is_edited = true;
    if (ticket.action == Action::send) on_verdict(entry, ticket.token, verdict);
    if (ticket.action == Action::poll) on_poll(entry, verdict);
    // Ages from before a restore are of another history, so such a lookup cannot prove absence.
    const Inquiry inquiry{ticket.restores == entry.op.restores ? Duration(ticket.token) : -duration_max,
                          ticket.places_ahead};
    if (ticket.action == Action::lookup) co_await apply_findings(change, entry, inquiry, findings);
  };
  const Operation op = co_await update_reading(engine, ticket.operation_id, edit);
  if (!waiter) co_return Reply{answer_from(op, *engine.tool_of(op), true), {}};
  co_return co_await await_answer(engine, *waiter,
                                  engine.loop.now().steady + wait.value_or(default_wait(*engine.tool_of(op))));
}

Task<Extension> extend_task(Engine& engine, const Caller& caller, std::string task_id, bool is_overdue) {
  const Ticket ticket = verify(engine.names, task_id);
  const Operation op = co_await read_visible(engine.store, caller, ticket.operation_id);
  const Edit edit = [&](Entry& entry) {
    if (ticket.action == Action::send && is_overdue) {
      on_overrun(entry, ticket.token);
      entry.is_edited = true;
    } else if (ticket.action == Action::send) {
      entry.is_edited = on_heartbeat(entry, ticket.token);
    } else if (entry.op.next_step && !entry.op.attempt) {
      entry.wake_in(entry.tool->timeout);
    }
  };
  const Operation after = co_await update(engine, op.id, edit);
  co_return Extension{engine.tool_of(op)->timeout,
                      ticket.action != Action::send || (after.attempt && after.attempt->token == ticket.token)};
}

Task<> abandon_task(Engine& engine, std::string task_id) {
  try {
    const Ticket ticket = verify(engine.names, task_id);
    const Edit edit = [&](Entry& entry) {
      if (ticket.action == Action::send && entry.op.attempt && entry.op.attempt->token == ticket.token)
        on_attempt_lost(entry);
    };
    co_await update(engine, ticket.operation_id, edit);
  } catch (const Error&) {
    // Its deadline will do the same.
    co_return;
  }
}

}  // namespace opledger
