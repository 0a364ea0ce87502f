#pragma once

#include "engine/engine.hpp"

namespace opledger {

inline constexpr Duration wait_max = 1h;

/// Runs a call, or answers it from the record. A refusal is an answer too: this never throws.
Task<Reply> run_call(Engine& engine, const Caller& caller, Call call);
/// Puts into the history a call that was refused before it reached any operation.
Task<> record_refusal(Engine& engine, const Caller& caller, const Call& call, const Answer& refusal);

[[nodiscard]] Duration default_wait(const Tool& tool);
/// Waits until the waiter's operation rests, it gets a task, or `deadline` on the steady clock passes.
Task<Reply> await_answer(Engine& engine, Waiter& waiter, Duration deadline);

}  // namespace opledger
