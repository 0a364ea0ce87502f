#pragma once

// Steps that run in the caller. A task's id is signed and says what it is for, so any node, at any time, can take
// its report.

#include "engine/change.hpp"

namespace opledger {

/// Records the step, and hands it to a waiting worker once that is durable.
void give_task(Change& change, Change::Entry& entry, Action action, const Waiters::Handle& seat);

/// A task of one of these tools, or null if there is none within `wait`.
Task<Json> next_task(Engine& engine, const Caller& caller, std::vector<std::string> tools, Duration wait);
/// Takes a report, and gives the next answer. Throws Error.
/// `is_abandoned`: the call that got the task has stopped waiting, so the answer tells nobody.
Task<Reply> report_task(Engine& engine, const Caller& caller, std::string task_id, Json report,
                        bool is_abandoned = false);

struct Extension {
  Duration left;
  bool is_current;  // False if the attempt was given up on, so that a function that has not begun must not.
};

/// Moves the task's deadline. `is_overdue`: it still runs, but has taken so long that it is a doubt. Throws Error.
Task<Extension> extend_task(Engine& engine, const Caller& caller, std::string task_id, bool is_overdue = false);
/// Its worker has gone. An attempt with no report is a doubt at once, though it still ends only at its deadline.
Task<> abandon_task(Engine& engine, std::string task_id);

}  // namespace opledger
