#pragma once

// Amounts as people read them.

#include "record/operation.hpp"
#include "tool/tool.hpp"

namespace opledger {

struct Money {
  Decimal value;
  bool is_minor = false;  // It could not be brought to the major unit, since its currency is not known.

  /// Nothing unless `unit`, or else the tool, says what the amount counts.
  [[nodiscard]] static std::optional<Money> of(const Decimal& amount, std::string_view unit, std::string_view currency,
                                               const Tool& tool);
  /// Such as "$150.00", "¥5,000" or "1,200.50 CHF". It is never rounded.
  [[nodiscard]] std::string text(std::string_view currency) const;
};

/// Empty if it has no amount, or no unit.
[[nodiscard]] std::string amount_text(const Operation& op, const Tool& tool);

}  // namespace opledger
