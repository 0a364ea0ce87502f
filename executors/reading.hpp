#pragma once

// How a declaration reads the provider's replies, whatever carried them.

#include <map>

#include "http/client.hpp"
#include "tool/executor.hpp"

namespace opledger {

/// An `outcome:` declaration.
class OutcomeReader {
 public:
  explicit OutcomeReader(const Field& outcome);

  /// `unknown` if the declared id or state cannot be read.
  [[nodiscard]] Verdict read(const Json& object, const Bindings& bindings) const;
  /// The object inside a reply to a send or poll.
  [[nodiscard]] const Json& unwrap(const Json& reply) const { return reply.at(root_); }
  [[nodiscard]] bool has_states() const { return !states_.empty(); }
  [[nodiscard]] bool can_be_pending() const;

 private:
  std::string root_;
  std::optional<std::string> id_pointer_;
  Template id_template_;
  std::string state_pointer_;
  std::map<std::string, Verdict::Kind> states_;
  std::optional<std::vector<std::pair<std::string, std::string>>> result_;
};

/// Places in a reply, each with a value, `{contains: TEXT}` or `{exists: BOOL}`. All must hold.
class Conditions {
 public:
  Conditions() = default;
  explicit Conditions(const Field& source);

  [[nodiscard]] bool hold(const Json& body, const Bindings& bindings, const Headers& headers = {}) const;

 private:
  struct Condition {
    std::string place;
    JsonTemplate value;
    bool is_part = false;
    std::optional<bool> exists;
  };
  std::vector<Condition> conditions_;
};

/// A `rules:` declaration.
class ReplyRules {
 public:
  explicit ReplyRules(const Field& rules);

  /// The verdict of the first rule that matches. `object` is what `outcome` reads from the reply.
  [[nodiscard]] std::optional<Verdict> apply(const HttpReply& reply, const Json& body, const Verdict& object,
                                             const Bindings& bindings) const;

 private:
  struct Rule {
    std::vector<std::string> statuses;  // "409" or "5xx".
    Conditions when;
    Verdict verdict;  // Its message may be a pointer.
  };
  std::vector<Rule> rules_;
};

/// The keys of a `lookup:` or `listing:` that say which objects of a reply are ours.
class ItemReader {
 public:
  ItemReader(const Field& lookup, OutcomeReader outcome, bool is_listing);

  /// Null for a reply that should hold a list and does not.
  [[nodiscard]] const Json* items_in(const Json& reply) const;
  /// Adds the reply's matches. Throws Error if the reply is malformed, or there are too many.
  void collect(const Json& reply, const Bindings& bindings, Findings& findings) const;
  [[nodiscard]] bool has_items() const { return items_.has_value(); }

 private:
  void consider(const Json& item, const Bindings& bindings, Findings& findings) const;

  OutcomeReader outcome_;
  std::optional<std::string> items_;
  bool items_optional_, is_listing_;
  Conditions match_, terms_;
  std::optional<std::string> created_at_, amount_, reference_;
};

}  // namespace opledger
