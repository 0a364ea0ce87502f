#pragma once

// What the command line shows to people.

#include <string>
#include <vector>

#include "opledger/call.hpp"

namespace opledger {

/// Text from models and providers must not be able to move the cursor or start a line of its own.
[[nodiscard]] std::string printable(std::string_view text);
void print(std::string_view line);
/// The first row is the heading. Columns that are empty below it are left out.
void print_table(const std::vector<std::vector<std::string>>& rows);
void print_columns(const Json& items, const std::vector<std::string>& columns);

/// Prints an answer, and gives the exit status for it.
int report_answer(const Json& answer, bool as_json);
int report_error(const Error& error, bool as_json);

/// One sentence on what an event was, with its evidence and its reason.
[[nodiscard]] std::string describe(const Json& event);
void print_operation(const Json& operation);

}  // namespace opledger
