#pragma once

// What a tool declares about money: its unit, limits and approvals.

#include <map>

#include "tool/template.hpp"

namespace opledger {

/// A number that is declared, or that each call has in its labels or its facts.
class Bound {
 public:
  /// Throws Error.
  explicit Bound(const Field& source);

  /// Nothing if there is no number where it refers to.
  [[nodiscard]] std::optional<Decimal> value(const Bindings& bindings) const;
  [[nodiscard]] bool is_from_facts() const { return reference_.name.starts_with("facts."); }
  [[nodiscard]] const std::string& reference() const { return reference_.name; }

 private:
  std::optional<Decimal> fixed_;
  Reference reference_;
};

/// Which of a tool's writes are added up.
struct Sum {
  std::string per;  // "resource", "actor" or "tenant".
  std::optional<Duration> within;
};

struct Limit {
  Sum sum;
  std::optional<Bound> max_amount, max_count;
};

struct Approval {
  std::optional<Bound> above;  // Without it, every write needs approval.
  std::optional<Sum> sum;      // What is compared with `above`, if not the write's own amount.
  std::int64_t approvers = 1;
  std::optional<Duration> expires_after;
};

/// Where a provider's minor unit is not that of ISO 4217: its decimal places, by currency in lower case.
using Decimals = std::map<std::string, std::int64_t>;

struct Tool;

/// Reads those keys, with `currency`, `similar` and `pause_on`, into a tool that has its others. Throws Error.
void read_controls(Tool& tool, const Field& declaration);
/// Throws Error for a duration of zero.
[[nodiscard]] std::optional<Duration> positive_duration(const Field& field);

}  // namespace opledger
