#pragma once

#include "http/executors.hpp"
#include "opledger/functions.hpp"
#include "tool/tool.hpp"

namespace opledger {

/// What runs a step.
enum class ExecutorKind : std::uint8_t {
  http,
  command,
  mcp,
  caller,  // The word `caller`, or an `mcp:` that names no server, which is run by the gateway that declared it.
};

/// Nothing for a step that names none.
[[nodiscard]] std::optional<ExecutorKind> kind_of(const Field& step);
/// A whole tool, with executors for its steps. `functions` gives the steps that are C++ code. Throws Error.
[[nodiscard]] Tool build_tool(const std::string& name, const Field& declaration, const Surroundings& surroundings,
                              const Functions& functions = {});
/// For an `http:` or `command:` that stands alone, such as `notify`. Throws Error.
[[nodiscard]] std::shared_ptr<Executor> build_executor(const StepDeclaration& declaration,
                                                       const Surroundings& surroundings);

}  // namespace opledger
