#pragma once

#include <memory>

#include "rehearsal/recording.hpp"

namespace opledger::rehearsal {

/// What protection does with one recorded call.
struct Fate {
  enum class Action : std::uint8_t { left_out, read, sent, replayed, refused, approval };

  Action action = Action::left_out;
  bool needs_review = false;
  std::optional<std::size_t> because_of;  // The earlier call whose operation answers or refuses it.
  std::string code, reason;               // Of a refusal.
  std::string resource, outcome_id;
  std::optional<std::size_t> undoes;

  [[nodiscard]] bool is_stopped() const { return action == Action::replayed || action == Action::refused; }
  [[nodiscard]] bool writes() const { return action == Action::sent || action == Action::approval; }
};

/// The engine on a store in memory and a clock of its own, with recorded results in place of a provider.
class Stage {
 public:
  /// Throws Error for a declaration that cannot be used.
  explicit Stage(const ToolDeclarations& declarations);
  Stage(const Stage&) = delete;
  ~Stage();

  /// From an empty history. Calls of tools that it was not given are left out.
  [[nodiscard]] std::vector<Fate> play(const Conversation& conversation);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opledger::rehearsal
