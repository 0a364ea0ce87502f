#pragma once

#include "http/executors.hpp"

namespace opledger {

/// Runs a program with the job as JSON on its input, and reads a report from its output. Throws Error.
[[nodiscard]] std::shared_ptr<Executor> make_command(const StepDeclaration& declaration,
                                                     const Surroundings& surroundings);

}  // namespace opledger
