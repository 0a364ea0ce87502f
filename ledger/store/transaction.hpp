#pragma once

// What a store gives and takes, as plain values.

#include <optional>
#include <string>
#include <vector>

#include "json/decimal.hpp"

namespace opledger {

struct Record {
  std::string value;
  std::int64_t version = 0;  // Opaque. Zero means that there is no such record.

  explicit operator bool() const { return version != 0; }
};

struct Write {
  std::string key;
  std::optional<std::string> value;  // Nothing deletes it.
};

/// Adds to one time slot of a counter, unless the slots from `oldest_slot` on would then pass a bound.
/// With a count of zero it only checks.
struct Addition {
  std::string key;
  std::int64_t slot = 0;
  std::int64_t oldest_slot = 0;
  Decimal amount;
  std::int64_t count = 0;
  std::optional<Decimal> max_amount;
  std::optional<std::int64_t> max_count;
};

enum class Pace : std::uint8_t {
  soon,
  lingering,  // No answer waits for it, so it may wait a moment for others to share its sync.
  alone,      // The loop has nothing else under way, so it may do the sync itself.
};

struct Transaction {
  std::vector<std::pair<std::string, std::int64_t>> expected;  // Keys and their versions.
  std::vector<Write> writes;
  std::vector<Addition> additions;
  std::vector<std::string> events;  // Appended to the log, at positions from 1 with no gaps, in commit order.
  Pace pace = Pace::soon;
};

}  // namespace opledger
