#pragma once

#include <string>

#include "store/rocks.hpp"

namespace opledger {

/// Copies the store, with its secret, into a new folder that only its owner can read. Throws Error.
Task<> back_up(RocksStore& store, std::string folder);

/// Copies a backup to `folder`, which must not exist. The copy is not yet guarded, so it must not be served. Throws
/// Error.
void copy_backup(const std::string& backup, const std::string& folder);
/// Puts the guarded copy in the store's place. Gives where a store that was there has been moved to, if one was.
std::string swap_in(const std::string& copy, const std::string& store, Duration now);
[[nodiscard]] bool holds_store(const std::string& folder);

}  // namespace opledger
