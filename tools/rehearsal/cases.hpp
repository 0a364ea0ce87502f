#pragma once

// The calls of a rehearsal that a person should look at, and the edits that might change them.

#include "rehearsal/stage.hpp"

namespace opledger::rehearsal {

struct Case {
  enum class Kind : std::uint8_t {
    stopped,      // It would be replayed or refused, though it succeeded.
    near_repeat,  // It would run, and is much like an earlier success.
    review,
  };

  Kind kind;
  std::size_t call;  // This and the next two are places in the conversation.
  std::optional<std::size_t> earlier;
  std::vector<std::size_t> between;  // The last few writes between the two.
};

struct Edit {
  Json lines;  // The keys to set, by tool.
  std::string caution;
};

[[nodiscard]] std::vector<Case> find_cases(const Conversation& calls, const std::vector<Fate>& fates);
/// The names of the arguments that differ.
[[nodiscard]] std::vector<std::string> differences(const Json& one, const Json& other);
/// The words that an error begins with, as far as they are likely to be the same for its like.
[[nodiscard]] std::string kind_of_error(std::string_view message);
/// These two go only by the name.
[[nodiscard]] bool looks_like_id(std::string_view argument);
[[nodiscard]] bool seems_to_read(std::string_view tool);

/// Guesses, which have yet to be rehearsed.
[[nodiscard]] std::vector<Edit> edits_for(const Case& found, const Conversation& calls, const std::vector<Fate>& fates,
                                          const ToolDeclarations& declarations);

}  // namespace opledger::rehearsal
