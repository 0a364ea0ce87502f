#pragma once

#include "engine/change.hpp"

namespace opledger {

/// In `Engine::running`, beside the tokens of attempts: a lookup or poll, and a function that has not returned.
inline constexpr std::int64_t running_inquiry = 0, running_function = -1;

/// Records a send, lookup or poll in the change. Its executor runs only once that change is durable.
void start_job(Change& change, Change::Entry& entry, Action action, Limiter::Permit slot);

/// Records a new attempt, and gives its token. If the commit ends indeterminate, the attempt is later marked as unsent.
std::int64_t record_attempt(Change& change, Change::Entry& entry, bool by_caller);

}  // namespace opledger
