#pragma once

#include "rehearsal/recording.hpp"

namespace opledger::rehearsal {

/// What protection would do with the recording: `{calls, tools, cases, cases_left_out}`. It touches nothing outside
/// itself, so it may run on any thread. A call of a tool that is not among the declarations counts as refused.
/// `has_history`: the tools have writes on record, so that another identity needs another version. Throws Error.
[[nodiscard]] Json report_on(const Recording& recording, const ToolDeclarations& declarations, bool has_history);

}  // namespace opledger::rehearsal
