#pragma once

#include <memory>

#include "base/loop.hpp"
#include "store/store.hpp"

namespace opledger {

/// A ledger that any number of nodes share. It creates its own schema, `opledger`, and reconnects by itself.
class PostgresStore : public Store {
 public:
  /// What to commit, ahead of all else, on finding a server or timeline that may lack confirmed commits. It is given
  /// the record of the ledger's state, and runs on any thread.
  using OnFailover = std::function<Transaction(const Record& state, const Instant& now, std::string_view salt)>;

  /// Throws `bad_configuration`.
  static void check_url(const std::string& url);
  /// Throws `store_unavailable` if the database cannot be reached, or does not sync its commits.
  [[nodiscard]] static std::unique_ptr<PostgresStore> open(Loop& loop, const std::string& url, OnFailover on_failover);

  /// The database's clock, which all nodes go by. It can be read for as long as the function is kept.
  [[nodiscard]] virtual std::function<Instant()> clock() const = 0;
};

}  // namespace opledger
