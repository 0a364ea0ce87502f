#pragma once

// A function that needs its caller's context runs only inside a call, and only one by the operation's own actor.

#include "rules/change.hpp"

namespace opledger {

[[nodiscard]] inline bool needs_its_caller(const Operation& op, const Tool& tool) {
  return tool.needs_caller || op.is_bound;
}

/// Whether a call in this context must be given none of the operation's tasks.
[[nodiscard]] inline bool is_stranger_to(const Operation& op, const Tool& tool, const Context& context) {
  return needs_its_caller(op, tool) && context.actor != op.actor;
}

/// Notes whether its caller is missing, and makes its send due again if that one is back.
void look_for_caller(const NodeView& node, Decision& d);
void wait_for_caller(Decision& d);

}  // namespace opledger
