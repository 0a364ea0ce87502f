#pragma once

#include <memory>
#include <string>

#include "opledger/call.hpp"
#include "tool/tool.hpp"

namespace opledger {

inline constexpr std::size_t arguments_bytes_max = 1 << 20;
inline constexpr std::size_t context_text_bytes_max = 1024;

/// Reads a call's arguments in any of the shapes that models send, and validates them. It never repairs: 250 cut
/// short to 25 would be valid. A `repeat_of` that the model may give moves into `repeat_of`. Throws Error.
[[nodiscard]] Json read_arguments(const Tool& tool, Json given, std::string& repeat_of, Effort effort = Effort::full);

/// The same as another revision would have read them, but with no validation. Throws Error.
[[nodiscard]] Json read_arguments_as(const Tool& tool, Json given, Effort effort);

/// Throws `forbidden` unless `context.allow` admits this tool with these arguments.
void check_allowed(const Context& context, std::string_view tool, const Json& arguments, Effort effort);
/// For a key that was given. Throws `bad_request` if it is empty.
void check_intent_key(std::string_view key);

/// Throws `bad_request` or `too_large` for ids and labels that could not be recorded as they are.
void check_envelope(const Call& call);

/// As `read_arguments`, for the whole call of a tool with `each`.
[[nodiscard]] Json read_list_arguments(const Tool& tool, Json given, std::string& repeat_of);

}  // namespace opledger
