#pragma once

// Finding, or opening, the operation that answers a call.

#include "rules/change.hpp"

namespace opledger {

/// Puts the call into `change`, and makes that operation its subject. Throws Error for a refusal that involves none.
[[nodiscard]] Admission admit(Change& change, const CallInput& input);

}  // namespace opledger
