#pragma once

#include <functional>

#include "store/store.hpp"

namespace opledger {

/// Moves a ledger, whole, into a store that is empty or holds this same ledger fenced. The source is fenced first
/// and the target unfenced last, so the two are never both live, and it can be run again after an interruption.
/// `progress` is given the count of records so far. Throws Error.
Task<std::int64_t> migrate(Store& from, Store& to, std::string target_name, std::function<void(std::int64_t)> progress);

}  // namespace opledger
