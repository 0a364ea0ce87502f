#pragma once

#include "base/time.hpp"
#include "store/transaction.hpp"

namespace opledger {

inline constexpr std::int64_t store_format = 2;

struct StoredPause {
  std::string tool, tenant;  // Empty for all.
  Duration since{};
  std::string token, by, note;
  bool is_binding = false;  // An operator of all tenants set it, so the tenant's own cannot lift it.
};

/// The few facts that every decision depends on. They are one record, so one expected version covers them.
struct LedgerState {
  std::int64_t restores = 0;
  bool guard_is_on = false;
  std::int64_t guard_since = 0;  // The first restore of those that the guard has been on for, without a break.
  Instant restored_at;
  std::int64_t declarations = 0;  // Counts the changes to the catalog.
  std::int64_t reloads = 0;       // Counts the times that all nodes were asked to read their configuration again.
  std::string fenced_to;          // Set once the ledger has moved to another store.
  std::vector<StoredPause> pauses;
  std::int64_t resumes = 0;          // Counts the times that a pause was lifted.
  bool has_undone_requests = false;  // Until one is undone, no write needs to ask whether its own is.
  std::int64_t version = 0;          // Of the record that this was read from.
  Json stored;                       // That record. Its other members are written back.

  [[nodiscard]] static LedgerState decode(const Record& record);
  [[nodiscard]] std::string encode() const;
};

}  // namespace opledger
