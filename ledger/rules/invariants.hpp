#pragma once

#include "rules/core.hpp"

namespace opledger {

/// What is wrong with an operation's state taken by itself, or null.
[[nodiscard]] const char* broken_invariant(const Operation& op);
/// Aborts, in every build, before a decision that breaks the core's own rules can be committed.
void assert_invariants(const Outcome& outcome);

}  // namespace opledger
