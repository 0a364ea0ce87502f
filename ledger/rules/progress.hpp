#pragma once

// Moving an operation on.

#include "rules/change.hpp"

namespace opledger {

/// Applies what must be known before any evidence is weighed: a restore, and a function that still runs here.
void catch_up(Change& change, Entry& entry);
/// Decides an operation's next step. If one is due and there is room for it, it is recorded, and becomes an effect.
void drive(Change& change, Entry& entry);

}  // namespace opledger
