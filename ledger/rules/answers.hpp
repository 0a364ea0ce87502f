#pragma once

// What a caller, and through it a model, is told.

#include "record/operation.hpp"
#include "tool/tool.hpp"

namespace opledger {

[[nodiscard]] Answer answer_from(const Operation& op, const Tool& tool, bool replayed);
[[nodiscard]] Answer refusal(Code code, const std::string& problem);
[[nodiscard]] Answer refusal(const Error& error);
[[nodiscard]] Answer conflict_with(const Operation& op, std::vector<std::string> fields);
/// For a write whose resource `holder` occupies, or used without anyone being told.
[[nodiscard]] Answer busy_with(const Operation& holder);
/// For a call whose write is being taken back, or should have been.
[[nodiscard]] Answer being_undone(const Operation& op);
/// For a new write that comes soon after `earlier`, on the same resource.
[[nodiscard]] Answer similar_to(const Operation& earlier, const Tool& tool);
/// For a watched call that its client has repeated after losing the reply.
[[nodiscard]] Answer lost_while_watched();

}  // namespace opledger
