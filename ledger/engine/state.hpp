#pragma once

#include "base/loop.hpp"
#include "store/store.hpp"

namespace opledger {

inline constexpr std::int64_t store_format = 1;

/// What a ledger is given when it is founded, and never changes.
struct StoreHeader {
  std::string store_id;
  std::string secret;
};

/// Reads the header, founding the ledger if the store is empty. Throws for a store of a newer format.
Task<StoreHeader> open_header(Store& store, Loop& loop);

/// The few facts that every decision depends on. They are one record, so one expected version covers them.
struct LedgerState {
  std::int64_t restores = 0;
  bool guard_is_on = false;
  Instant restored_at;
  Json identities;                // For each tool, its `identity_shape`.
  std::int64_t declarations = 0;  // Counts the changes that workers have made to their tools.
  std::string fenced_to;          // Set once the ledger has moved to another store.
  std::int64_t version = 0;       // Of the record that this was read from.

  [[nodiscard]] static LedgerState decode(const Record& record);
  [[nodiscard]] std::string encode() const;
};

}  // namespace opledger
