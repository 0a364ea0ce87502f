#pragma once

#include "base/loop.hpp"
#include "record/state.hpp"
#include "store/store.hpp"

namespace opledger {

/// What a ledger is given when it is founded. Only its format ever changes.
struct StoreHeader {
  std::string store_id;
  std::string secret;
  std::int64_t format = store_format;
};

/// Reads the header, founding the ledger if the store is empty. Throws for a store of a newer format.
Task<StoreHeader> open_header(Store& store, Loop& loop);

}  // namespace opledger
