#pragma once

#include <memory>
#include <string>

#include "base/loop.hpp"
#include "store/store.hpp"

namespace rocksdb {
class Env;
}

namespace opledger {

struct RocksOptions {
  std::string folder;
  bool repair = false;          // Open what can be saved of a damaged store.
  rocksdb::Env* env = nullptr;  // For tests that put a file system of their own under the store.
};

/// The embedded store. Its folder holds the database and, beside it, the high-water mark.
class RocksStore : public Store {
 public:
  /// Throws `store_unavailable`, with the way out, for a store that is damaged or in use.
  [[nodiscard]] static std::unique_ptr<RocksStore> open(Loop& loop, const RocksOptions& options);

  /// Writes a consistent copy that opens as a store of its own, while writes go on.
  virtual Future<> copy_to(std::string folder) = 0;
  /// Ends a repair: from now on what the store holds counts as whole.
  virtual Future<> accept_losses() = 0;
};

}  // namespace opledger
