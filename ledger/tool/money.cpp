#include "tool/money.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace opledger {
namespace {

bool is_code(std::string_view code) {
  return code.size() == 3 && std::all_of(code.begin(), code.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

// The minor units of ISO 4217. `code` is in lower case.
std::optional<std::int64_t> usual_decimals(std::string_view code) {
  if (!is_code(code)) return std::nullopt;
  if (contains("bif clp djf gnf isk jpy kmf krw pyg rwf ugx uyi vnd vuv xaf xof xpf", code)) return 0;
  if (contains("bhd iqd jod kwd lyd omr tnd", code)) return 3;
  return contains("clf uyw", code) ? 4 : 2;
}

// Each sign stands for one currency only, so other dollars are shown by their codes.
std::string_view sign_of(std::string_view code) {
  static const std::map<std::string_view, std::string_view> signs{{"usd", "$"}, {"eur", "€"}, {"gbp", "£"},
                                                                  {"jpy", "¥"}, {"inr", "₹"}, {"krw", "₩"}};
  const auto found = signs.find(code);
  return found == signs.end() ? "" : found->second;
}

std::string grouped(const Decimal& size, std::size_t decimals_min) {
  std::string text = size.text();
  if (contains(text, "e")) return text;
  const std::size_t point = std::min(text.find('.'), text.size());
  if (point == text.size() && decimals_min > 0) text += '.';
  if (decimals_min > 0) text.resize(std::max(text.size(), point + 1 + decimals_min), '0');
  for (std::size_t end = point; end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

}  // namespace

std::optional<Money> Money::of(const Decimal& amount, std::string_view unit, std::string_view currency,
                               const Tool& tool) {
  if (unit.empty()) unit = tool.unit;
  if (unit.empty()) return std::nullopt;
  if (unit == "major") return Money{amount};
  const std::string code = lowercase(currency);
  const auto own = tool.decimals.find(code);
  const auto decimals = own != tool.decimals.end() ? own->second : usual_decimals(code);
  const auto major = decimals ? Decimal::parse(concat(amount.text(), "e-", *decimals)) : std::nullopt;
  return Money{major.value_or(amount), !major};
}

std::string Money::text(std::string_view currency) const {
  std::string code = lowercase(currency);
  const std::string_view minus = value.is_negative() ? "-" : "";
  if (is_minor) return concat(minus, grouped(value.abs(), 0), " minor units", code.empty() ? "" : " of ", currency);
  const std::string number = grouped(value.abs(), usual_decimals(code).value_or(0));
  if (!sign_of(code).empty() || code.empty()) return concat(minus, sign_of(code), number);
  if (!is_code(code)) return concat(minus, number, ' ', currency);
  for (char& letter : code) letter = static_cast<char>(letter - 'a' + 'A');
  return concat(minus, number, ' ', code);
}

std::string amount_text(const Operation& op, const Tool& tool) {
  const auto amount = Decimal::parse(op.amount);
  const auto money = amount ? Money::of(*amount, op.unit, op.currency, tool) : std::nullopt;
  return money ? money->text(op.currency) : "";
}

}  // namespace opledger
