#include "store/postgres_session.hpp"

#include "base/crypto.hpp"
#include "base/embedded.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "json/text.hpp"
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

void refuse_if_off(PostgresConnection& connection, const char* sql) {
  if (connection.query(sql).at(0)[0] != "off") return;
  throw Error(Code::store_unavailable,
              "The database does not sync its commits, so it could forget a write that was sent. Turn fsync and "
              "synchronous_commit on.");
}

// A setting of the session's own outlasts a reload of the server's. A stronger level than `on` is kept.
void pin_settings(PostgresConnection& connection) {
  connection.execute(R"(set idle_in_transaction_session_timeout = '5s'; set lock_timeout = '4s'; set jit = off;
    set default_transaction_isolation = 'read committed'; set client_min_messages = warning; set opledger.format = '2';
    select set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false))");
  check_syncs(connection);
  const std::string encoding = connection.query("select current_setting('server_encoding')")[0][0];
  if (encoding != "UTF8" && encoding != "SQL_ASCII")
    throw Error(Code::store_unavailable, concat("The database's encoding is ", encoding, ". It must be UTF8."));
}

void ensure_schema(PostgresConnection& connection) {
  const std::string tables(postgres_files().at(0).content), as_json(postgres_files().at(1).content);
  // Even with "if not exists", making a schema needs a right that its owner may lack.
  if (connection.query("select 1 from pg_namespace where nspname = 'opledger'").empty())
    connection.execute("create schema opledger");
  if (connection.query("select 1 from pg_tables where schemaname = 'opledger' and tablename = 'head'").empty())
    return connection.execute(concat(as_json, tables, postgres_files().at(2).content).c_str());
  const auto function = connection.query(
      "select prosrc, pg_has_role(proowner, 'usage') from pg_proc where proname = 'as_json' and pronamespace = "
      "'opledger'::regnamespace");
  const bool is_ours = connection.query("select schema_version from opledger.head").at(0)[0] <= "2";
  if (is_ours && !function.empty() && function[0][1] == "t" && !contains(as_json, function[0][0]))
    connection.execute(as_json.c_str());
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
void note_failover(PostgresConnection& connection, const Instant& now, const PostgresStore::OnFailover& on_failover) {
  const std::string stored = value_of(connection, keys::state);
  const Transaction transaction = on_failover({stored, stored.empty() ? 0 : 1}, now, to_hex(secure_random_bytes(16)));
  for (const auto& write : transaction.writes) put(connection, write.key, write.value.value());
  PostgresArray events;
  for (const auto& event : transaction.events) events.add(event);
  connection.query("select opledger.commit('{}', '{}', '{}', '{}', '{}', '{}', $1)", {events.finish()});
  log::warn("The database has failed over or been restored, so the guard is on.");
}

void prepare(PostgresConnection& connection, DatabaseClock& clock, const PostgresStore::OnFailover& on_failover) {
  pin_settings(connection);
  connection.execute("begin; select pg_advisory_xact_lock(hashtext('opledger'))");
  ensure_schema(connection);
  const auto head =
      connection
          .query(
              "select schema_version, lineage, (select system_identifier from pg_control_system()) || ':' || "
              "left(pg_walfile_name(pg_current_wal_lsn()), 8) from opledger.head for update")
          .at(0);
  if (head[0] != "1" && head[0] != "2")
    throw Error(Code::store_unavailable,
                concat("The database has schema version ", head[0], ". Use a newer opledger."));
  join_epoch(connection, clock);
  if (head[1] != head[2]) {
    if (!head[1].empty()) note_failover(connection, clock.now(), on_failover);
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

void upgrade_schema(PostgresConnection& connection) {
  if (connection.query("select schema_version from opledger.head").at(0)[0] != "1") return;
  try {
    connection.execute("begin; select pg_advisory_xact_lock(hashtext('opledger'))");
    if (connection.query("select schema_version from opledger.head for update").at(0)[0] == "1")
      connection.execute(std::string(postgres_files().at(2).content).c_str());
    connection.execute("commit");
  } catch (const Error& error) {
    connection.close();
    throw Error(Code::store_unavailable,
                concat("The schema could not be upgraded, which takes the role that owns it. ", error.what()));
  }
}

void check_syncs(PostgresConnection& connection) { refuse_if_off(connection, "select current_setting('fsync')"); }

void check_default_is_synchronous(PostgresConnection& connection) {
  refuse_if_off(connection, "select reset_val from pg_settings where name = 'synchronous_commit'");
}

void ensure_ready(PostgresConnection& connection, DatabaseClock& clock, const PostgresStore::OnFailover& on_failover) {
  if (!connection.ensure_open()) return;
  try {
    prepare(connection, clock, on_failover);
  } catch (const Error&) {
    connection.close();
    throw;
  }
}

}  // namespace opledger
