#include "store/postgres_session.hpp"

#include "base/crypto.hpp"
#include "base/embedded.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "engine/state.hpp"
#include "json/text.hpp"
#include "record/event.hpp"
#include "record/names.hpp"
#include "store/batch.hpp"

namespace opledger {

std::vector<EmbeddedFile> postgres_files();

namespace {

constexpr Duration clock_step_noticed = 2s, round_trip_trusted = 100ms;

std::string value_of(PostgresConnection& connection, std::string_view key) {
  const auto rows = connection.query("select value from opledger.records where key = $1", {std::string(key)});
  return rows.empty() ? "" : rows[0][0];
}

void put(PostgresConnection& connection, std::string_view key, const std::string& value) {
  connection.query(
      "insert into opledger.records values ($1, $2, $3) on conflict (key) do update set value = $2, version = $3",
      {std::string(key), value, std::to_string(version_of(value))});
}

void check_settings(PostgresConnection& connection) {
  const auto row = connection.query(
      "select current_setting('fsync'), current_setting('synchronous_commit'), current_setting('server_encoding')")[0];
  if (row[0] == "off" || row[1] == "off") {
    throw Error(Code::store_unavailable,
                "The database does not sync its commits, so it could forget a write that was sent. Turn fsync and "
                "synchronous_commit on.");
  }
  if (row[2] != "UTF8" && row[2] != "SQL_ASCII")
    throw Error(Code::store_unavailable, concat("The database's encoding is ", row[2], ". It must be UTF8."));
}

void join_epoch(PostgresConnection& connection, DatabaseClock& clock) {
  clock.follow(connection);
  std::string stored = value_of(connection, keys::clock);
  if (stored.empty()) {
    stored = Json::object(
                 {{"began", clock.now().wall.count()}, {"epoch", *parse_integer(to_hex(secure_random_bytes(4)), 16)}})
                 .dump();
    put(connection, keys::clock, stored);
  }
  clock.began_ms = parse_stored(stored)["began"].integer().value_or(0);
  clock.epoch = parse_stored(stored)["epoch"].integer().value_or(0);
}

// A promoted replica or a restored dump may lack commits that were confirmed.
void guard_new_lineage(PostgresConnection& connection, const Instant& now) {
  const std::string stored = value_of(connection, keys::state);
  LedgerState state = LedgerState::decode({stored, stored.empty() ? 0 : 1});
  ++state.restores;
  state.guard_is_on = true;
  state.restored_at = now;
  put(connection, keys::state, state.encode());
  const Event event{
      .type = "admin",
      .data = Json::object({{"action", "guard_on"}, {"cause", "the database failed over or was restored"}})};
  PostgresArray events;
  events.add(lone_event("", "", event, now.wall, to_hex(secure_random_bytes(16))));
  connection.query("select opledger.commit('{}', '{}', '{}', '{}', '{}', '{}', $1)", {events.finish()});
  log::warn("The database has failed over or been restored, so the guard is on.");
}

void prepare(PostgresConnection& connection, DatabaseClock& clock) {
  connection.execute(
      "set idle_in_transaction_session_timeout = '5s'; set default_transaction_isolation = 'read committed'; set jit = "
      "off");
  check_settings(connection);
  connection.execute("begin; select pg_advisory_xact_lock(hashtext('opledger'))");
  if (connection.query("select 1 from pg_tables where schemaname = 'opledger' and tablename = 'head'").empty()) {
    connection.execute(std::string(postgres_files().at(0).content).c_str());
  }
  const auto head =
      connection
          .query(
              "select schema_version, lineage, (select system_identifier from pg_control_system()) || ':' || "
              "left(pg_walfile_name(pg_current_wal_lsn()), 8) from opledger.head for update")
          .at(0);
  if (head[0] != "1")
    throw Error(Code::store_unavailable,
                concat("The database has schema version ", head[0], ". Use a newer opledger."));
  join_epoch(connection, clock);
  if (head[1] != head[2]) {
    if (!head[1].empty()) guard_new_lineage(connection, clock.now());
    connection.query("update opledger.head set lineage = $1", {head[2]});
  }
  connection.execute("commit");
}

}  // namespace

Instant DatabaseClock::now() const {
  const Duration wall = uptime() + Duration(offset_ms);
  return {wall, wall - Duration(began_ms), epoch};
}

void DatabaseClock::follow(PostgresConnection& connection) {
  const Duration asked = uptime();
  const Duration there(
      parse_integer(connection.query("select (extract(epoch from clock_timestamp()) * 1000)::bigint")[0][0])
          .value_or(0));
  const Duration round_trip = uptime() - asked;
  const Duration drift = there - (asked + round_trip / 2) - Duration(offset_ms);
  // A slow reply says little about when the clock was read.
  if (offset_ms != 0 && std::chrono::abs(drift) <= round_trip + 1ms) return;
  if (offset_ms != 0 && round_trip < round_trip_trusted && std::chrono::abs(drift) > clock_step_noticed) {
    log::error(concat("The database's clock moved by ", drift.count(),
                      " ms against this machine's. Waits for late commits rely on it."));
  }
  offset_ms += drift.count();
}

void ensure_ready(PostgresConnection& connection, DatabaseClock& clock) {
  if (!connection.ensure_open()) return;
  try {
    prepare(connection, clock);
  } catch (const Error&) {
    connection.close();
    throw;
  }
}

}  // namespace opledger
