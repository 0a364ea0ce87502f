#include "json/decimal.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace opledger {
namespace {

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

Decimal::Decimal(bool negative, std::string_view digits, std::int64_t exponent) {
  const auto first = digits.find_first_not_of('0');
  if (first == std::string_view::npos) return;
  const auto last = digits.find_last_not_of('0');
  negative_ = negative;
  digits_ = digits.substr(first, last - first + 1);
  exponent_ = exponent + static_cast<std::int64_t>(digits.size() - 1 - last);
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const bool negative = take(text, '-');
  const auto whole = take_digits(text);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return std::nullopt;
  std::string_view fraction;
  if (take(text, '.')) {
    fraction = take_digits(text);
    if (fraction.empty()) return std::nullopt;
  }
  std::int64_t exponent = 0;
  if (take(text, 'e') || take(text, 'E')) {
    const bool downward = !take(text, '+') && take(text, '-');
    const auto power = parse_integer(take_digits(text));
    if (!power || *power > 999'999'999) return std::nullopt;
    exponent = downward ? -*power : *power;
  }
  if (!text.empty()) return std::nullopt;
  return Decimal(negative, concat(whole, fraction), exponent - std::ssize(fraction));
}

std::optional<Decimal> Decimal::from(const Json& value) {
  return parse(value.is_number() ? value.digits() : value.string());
}

bool Decimal::is_plain() const { return magnitude() <= plain_digits_max && exponent_ >= -plain_digits_max; }

bool Decimal::is_multiple_of(const Decimal& divisor) const {
  if (is_zero()) return true;
  if (exponent_ < divisor.exponent_) return false;
  const auto modulus = static_cast<std::uint64_t>(parse_integer(divisor.digits_).value_or(1));
  std::uint64_t remainder = 0;
  for (const char digit : digits_) remainder = (remainder * 10 + (digit - '0')) % modulus;
  // The modulus has fewer than 64 factors of two or five, so further zeros cannot make it divide.
  for (auto zeros = std::min<std::int64_t>(exponent_ - divisor.exponent_, 64); zeros > 0; --zeros) {
    remainder = remainder * 10 % modulus;
  }
  return remainder == 0;
}

std::string Decimal::text() const {
  if (is_zero()) return "0";
  const std::string_view sign = negative_ ? "-" : "";
  if (exponent_ > plain_digits_max || magnitude() < -plain_digits_max) return concat(sign, digits_, 'e', exponent_);
  if (exponent_ >= 0) return concat(sign, digits_, std::string(exponent_, '0'));
  if (magnitude() <= 0) return concat(sign, "0.", std::string(-magnitude(), '0'), digits_);
  return concat(sign, digits_.substr(0, magnitude()), '.', digits_.substr(magnitude()));
}

Decimal Decimal::abs() const { return {false, digits_, exponent_}; }
Decimal Decimal::operator-() const { return {!negative_, digits_, exponent_}; }

Decimal Decimal::operator+(const Decimal& other) const {
  const bool mine_is_larger = abs() >= other.abs();
  const Decimal& larger = mine_is_larger ? *this : other;
  const Decimal& smaller = mine_is_larger ? other : *this;
  const auto exponent = std::min(exponent_, other.exponent_);
  std::string sum = concat('0', larger.digits_, std::string(larger.exponent_ - exponent, '0'));
  const std::string term = smaller.digits_ + std::string(smaller.exponent_ - exponent, '0');
  const int direction = negative_ == other.negative_ ? 1 : -1;
  int carry = 0;
  for (std::size_t place = 1; place <= sum.size(); ++place) {
    char& digit = sum[sum.size() - place];
    const int total = digit - '0' + carry + (place <= term.size() ? direction * (term[term.size() - place] - '0') : 0);
    carry = total < 0 ? -1 : total / 10;
    digit = static_cast<char>('0' + (total + 10) % 10);
  }
  return {larger.negative_, sum, exponent};
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (negative_ != other.negative_) return other.negative_ <=> negative_;
  if (is_zero() || other.is_zero()) return other.is_zero() <=> is_zero();
  const auto by_size = magnitude() != other.magnitude() ? magnitude() <=> other.magnitude() : digits_ <=> other.digits_;
  return negative_ ? 0 <=> by_size : by_size;
}

}  // namespace opledger
