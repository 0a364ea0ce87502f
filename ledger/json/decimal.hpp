#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opledger/json.hpp"

namespace opledger {

/// An exact decimal number: digits times a power of ten.
class Decimal {
 public:
  static constexpr std::int64_t plain_digits_max = 40;

  Decimal() = default;

  /// Takes the grammar of a JSON number, with an exponent of at most nine digits.
  [[nodiscard]] static std::optional<Decimal> parse(std::string_view text);
  /// A number, or a string that spells one.
  [[nodiscard]] static std::optional<Decimal> from(const Json& value);

  [[nodiscard]] bool is_zero() const { return digits_.empty(); }
  [[nodiscard]] bool is_negative() const { return negative_; }
  [[nodiscard]] bool is_integer() const { return exponent_ >= 0; }
  /// Whether it has at most `plain_digits_max` digits on each side of the point. Sums need that of their inputs.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] std::size_t significant_digits() const { return digits_.size(); }
  /// `divisor` is positive, with at most 18 significant digits.
  [[nodiscard]] bool is_multiple_of(const Decimal& divisor) const;

  /// One spelling for each value. It has an exponent only if it would otherwise need very many zeros.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] Decimal abs() const;
  [[nodiscard]] Decimal operator-() const;
  [[nodiscard]] Decimal operator+(const Decimal& other) const;
  [[nodiscard]] std::strong_ordering operator<=>(const Decimal& other) const;
  [[nodiscard]] bool operator==(const Decimal& other) const = default;

 private:
  Decimal(bool negative, std::string_view digits, std::int64_t exponent);
  [[nodiscard]] std::int64_t magnitude() const { return std::ssize(digits_) + exponent_; }

  bool negative_ = false;
  std::string digits_;  // No zero at either end.
  std::int64_t exponent_ = 0;
};

}  // namespace opledger
