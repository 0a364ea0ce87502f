#pragma once

#include "engine/engine.hpp"

namespace opledger {

inline constexpr Duration wait_max = 1h;

/// What the calls of one model turn share.
struct TurnProgress {
  std::string id;
  Duration began{};                      // On the steady clock. Waits count from then.
  std::set<std::string> stalled_scopes;  // A call in each was answered while it was still on its way.
};

/// One of a model's calls that came together. Those on one resource, or in one replay scope, run one after another.
struct PlaceInTurn {
  std::shared_ptr<TurnProgress> turn;
  std::string occasion;  // The same when the turn is posted again.
  Promise<> is_in_line;  // Set once the next call can no longer get ahead of this one.
};

/// Runs a call, or answers it from the record. A refusal is an answer too: this never throws.
Task<Reply> run_call(Engine& engine, const Caller& caller, Call call, const PlaceInTurn* place = nullptr);
/// Puts into the history a call that was refused before it reached any operation.
Task<> record_refusal(Engine& engine, const Caller& caller, const Call& call, const Answer& refusal);

[[nodiscard]] Duration default_wait(const Tool& tool);
/// Waits until the waiter's operation rests, it gets a task, or `deadline` on the steady clock passes.
Task<Reply> await_answer(Engine& engine, Waiter& waiter, Duration deadline);

}  // namespace opledger
