#pragma once

// An operation's way through its attempts.

#include "rules/decision.hpp"

namespace opledger {

/// Applies what time alone decides, and says what should be started now.
[[nodiscard]] Action next_action(Decision& d);

/// Records an attempt. It may be sent once this is durable.
void begin_attempt(Decision& d, std::int64_t token, bool by_caller);
/// Keeps others from starting the same lookup or poll until it has had its time.
[[nodiscard]] Inquiry begin_inquiry(Decision& d);

void on_verdict(Decision& d, std::int64_t token, const Verdict& verdict);
/// The attempt's function is known to run, so the attempt has not ended. False if that no longer matters.
bool on_heartbeat(Decision& d, std::int64_t token);
/// The attempt's function is past its deadline and still runs.
void on_overrun(Decision& d, std::int64_t token);
/// No report will come in time: the process died, or the deadline passed.
void on_attempt_lost(Decision& d);

}  // namespace opledger
