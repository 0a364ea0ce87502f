#pragma once

// Calls that have really run, with how they ended.

#include <functional>
#include <map>

#include "base/text.hpp"
#include "base/time.hpp"
#include "model/formats.hpp"
#include "schema/pattern.hpp"

namespace opledger::rehearsal {

inline constexpr std::size_t result_bytes_kept = 64 << 10;

struct RecordedCall {
  enum class Ending : std::uint8_t {
    succeeded,
    refused,  // Nothing was done.
    error,    // The tool said that it went wrong, and not whether anything was done.
    lost,
  };

  std::string place;  // Where a person finds it.
  std::string tool;
  Json arguments;
  Context context;
  Duration at{};
  Ending ending = Ending::lost;
  std::string text;  // The result or the error.
  std::string outcome_id;
};

/// Calls that can bear on each other, oldest first.
using Conversation = std::vector<RecordedCall>;
/// Gives each conversation to the visitor, and the same ones each time that it is called.
using Recording = std::function<void(const std::function<void(const Conversation&)>&)>;
/// By the tools' names.
using ToolDeclarations = std::map<std::string, Json>;

/// How to read the messages of a model API.
struct Reading {
  const Format* format;
  std::optional<Pattern> refusals;
  bool request_per_turn = false;
};

/// `place` says where the messages are. Throws Error if they are no messages, or of another format.
[[nodiscard]] Conversation read_conversation(const Reading& reading, const Json::Array& messages,
                                             const std::string& place);

}  // namespace opledger::rehearsal
