#pragma once

#include "store/transaction.hpp"

namespace opledger {

/// A counter's value after an addition, or nothing if that would pass a bound. A counter with no record is empty.
[[nodiscard]] std::optional<std::string> added(const std::string& counter, const Addition& addition);
/// `addition`, with its bounds lowered by what another counter holds in the same window.
[[nodiscard]] Addition less_room(Addition addition, const std::string& other_counter);

}  // namespace opledger
