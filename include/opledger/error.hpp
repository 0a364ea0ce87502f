#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace opledger {

/// Why something was refused. The names are the `error.code` of an answer.
enum class Code : std::uint8_t {
  bad_request,
  unauthorized,
  forbidden,
  unknown_tool,
  not_found,
  resource_busy,
  wrong_state,
  invalid_arguments,
  call_id_conflict,
  conflict,
  limit_exceeded,
  too_large,
  overloaded,
  store_unavailable,
  bad_configuration,
  precondition_failed,
  facts_unavailable,
  similar,
  paused,
  hold_lapsed,
  request_undone,
};

[[nodiscard]] std::string_view name_of(Code code);

/// Bad input, or a store that cannot be used. `what()` names the cause and, where there is one, the way out.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message, std::string pointer = {})
      : std::runtime_error(message), code_(code), pointer_(std::move(pointer)) {}

  [[nodiscard]] Code code() const { return code_; }
  /// A JSON pointer to the offending part of the input; empty if it is the whole.
  [[nodiscard]] const std::string& pointer() const { return pointer_; }

 private:
  Code code_;
  std::string pointer_;
};

}  // namespace opledger
