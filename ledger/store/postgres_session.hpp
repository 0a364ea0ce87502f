#pragma once

#include <atomic>

#include "base/uptime.hpp"
#include "store/postgres.hpp"
#include "store/postgres_connection.hpp"

namespace opledger {

/// The database's clock, as an offset from this machine's steady one. Any thread may read it.
struct DatabaseClock {
  std::atomic<std::int64_t> offset_ms = 0, began_ms = 0, epoch = 0;

  [[nodiscard]] Instant now() const;
  /// Measures the offset again.
  void follow(PostgresConnection& connection);
};

/// Connects if need be. Each new connection pins synchronous commits for its session, creates the schema if it is
/// missing, and commits what `on_failover` gives if this is no longer the server, or the timeline, that the ledger was
/// last on.
void ensure_ready(PostgresConnection& connection, DatabaseClock& clock, const PostgresStore::OnFailover& on_failover);

/// From schema 1 to 2, in one transaction.
void upgrade_schema(PostgresConnection& connection);

/// Throws `store_unavailable` if the database has `fsync` off, which no session can override.
void check_syncs(PostgresConnection& connection);

/// Throws `store_unavailable` if `synchronous_commit` is off by default: such a server is not run for keeping records.
void check_default_is_synchronous(PostgresConnection& connection);

}  // namespace opledger
