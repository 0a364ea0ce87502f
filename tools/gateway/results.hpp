#pragma once

// The ledger's answers as MCP tool results. `place` is the options with which a command finds this ledger.

#include "gateway/worker.hpp"

namespace opledger::mcp {

inline constexpr std::string_view status_tool = "opledger_status";

[[nodiscard]] Json text_result(const std::string& text, bool is_error);
[[nodiscard]] Json status_tool_definition();
[[nodiscard]] Json definition_of(const Tool& tool);

[[nodiscard]] Json configured_result(Json answer, const std::string& place);
/// The server's own result, with a note wherever the model should know more.
[[nodiscard]] Reply wrapped_result(const WrappedTool& tool, Outcome outcome, const std::string& place);
/// `operation` is as the API describes it.
[[nodiscard]] Json status_result(const Json& operation, const std::string& place);

[[nodiscard]] std::string place_of_ledger(const Settings& settings);

}  // namespace opledger::mcp
