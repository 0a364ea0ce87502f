#pragma once

// An operation's record is written again at each step. Its large values have records of their own, which are not.

#include <array>

#include "record/operation.hpp"
#include "store/transaction.hpp"

namespace opledger {

inline constexpr std::size_t apart_bytes_min = 4 << 10;

struct LargeValue {
  char letter;
  Json Operation::* member;

  [[nodiscard]] bool is_apart(const Operation& op) const { return op.apart.find(letter) != std::string::npos; }
  [[nodiscard]] std::string key(const Operation& op) const;
};

inline constexpr std::array<LargeValue, 5> large_values{{{'a', &Operation::arguments},
                                                         {'r', &Operation::result},
                                                         {'l', &Operation::labels},
                                                         {'t', &Operation::term_digests},
                                                         {'f', &Operation::facts}}};

/// What is stored apart for an operation, in the order of `large_values`.
using StoredValues = std::array<Json, large_values.size()>;

/// Throws `store_unavailable` if there is no such record.
[[nodiscard]] Json decode_large_value(const Record& record);
/// The operation's own record. Large values that differ from `stored` go to `writes`.
[[nodiscard]] std::string encode_apart(Operation& op, const StoredValues& stored, std::vector<Write>& writes);

}  // namespace opledger
