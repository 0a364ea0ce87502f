#pragma once

// What ties a tool's operations to others: undoing, holds and their confirms, and the items of a list.

#include <functional>

#include "tool/tool.hpp"

namespace opledger {

/// These read their keys into a tool that has its parameters and its identity. They throw Error.
void read_links(Tool& tool, const Field& declaration);
void read_each(Tool& tool, const Field& declaration);

/// Holds a tool against the others that it names. `find` gives null for one that is declared where it cannot be seen,
/// and throws Error for one that is not declared.
void check_links(const Tool& tool, const Field& declaration, const std::function<const Tool*(const Field&)>& find);

}  // namespace opledger
