#include "tool/money.hpp"

#include <gtest/gtest.h>

namespace opledger {
namespace {

std::string shown(const char* amount, const char* unit, const char* currency, Decimals decimals = {}) {
  Tool tool;
  tool.unit = unit;
  tool.decimals = std::move(decimals);
  return amount_text({.amount = amount, .currency = currency}, tool);
}

TEST(Money, MinorUnitsFollowTheCurrency) {
  EXPECT_EQ(shown("15000", "minor", "usd"), "$150.00");
  EXPECT_EQ(shown("-5", "minor", "EUR"), "-€0.05");
  EXPECT_EQ(shown("0", "minor", "USD"), "$0.00");
  EXPECT_EQ(shown("5000", "minor", "JPY"), "¥5,000");
  EXPECT_EQ(shown("1234567", "minor", "kwd"), "1,234.567 KWD");
  EXPECT_EQ(shown("50000", "minor", "ISK", {{"isk", 2}}), "500 ISK");
}

TEST(Money, NothingIsRoundedOrGuessed) {
  EXPECT_EQ(shown("1200.5", "major", "chf"), "1,200.50 CHF");
  EXPECT_EQ(shown("0.125", "major", "USD"), "$0.125");
  EXPECT_EQ(shown("9007199254740993", "minor", "USD"), "$90,071,992,547,409.93");
  EXPECT_EQ(shown("15000", "minor", ""), "15,000 minor units");
  EXPECT_EQ(shown("15000", "minor", "points"), "15,000 minor units of points");
  EXPECT_EQ(shown("15000", "", "USD"), "");
}

}  // namespace
}  // namespace opledger
