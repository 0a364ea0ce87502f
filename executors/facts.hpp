#pragma once

// A tool's `facts:`.

#include "opledger/functions.hpp"
#include "tool/tool.hpp"

namespace opledger {

/// The step alone, without `require`. Throws Error for a key or a reference that it cannot have.
[[nodiscard]] Json facts_step(const Field& facts);
/// Gives the tool its `unmet_condition`. Throws Error.
void read_requirements(Tool& tool, const Field& require);
/// As a function that gives a verdict.
[[nodiscard]] Functions as_step(std::function<Json(const Op&)> read_facts);

}  // namespace opledger
