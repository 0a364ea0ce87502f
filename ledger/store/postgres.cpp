#include "store/postgres.hpp"

#include <map>

#include "base/background.hpp"
#include "base/text.hpp"
#include "store/batch.hpp"
#include "store/batch_thread.hpp"
#include "store/health.hpp"
#include "store/postgres_session.hpp"

namespace opledger {
namespace {

using Records = std::unordered_map<std::string, Record>;

constexpr Duration upkeep_interval = 250ms, probe_interval = 2s, quick_failure = 1s;

struct Read {
  std::string key;
  Promise<Record> promise;
  Record record;
  std::exception_ptr error;

  void finish() { error ? promise.fail(error) : promise.set(std::move(record)); }
};

// Sets each of `keys` in `records` to what the database has.
void fetch(PostgresConnection& connection, const std::vector<std::string>& keys, Records& records) {
  if (keys.empty()) return;
  PostgresArray wanted;
  for (const auto& key : keys) {
    wanted.add(key);
    records[key] = {};
  }
  constexpr const char* sql =
      "select r.* from unnest($1::text[]) k, lateral (select * from opledger.records where key = k collate \"C\" limit "
      "1) r";
  for (auto& row : connection.query(sql, {wanted.finish()}))
    records[row[0]] = {std::move(row[1]), parse_integer(row[2]).value_or(1)};
}

// The keys whose versions were not as `assumed`; none if it was committed.
std::vector<std::string> submit(PostgresConnection& connection, const Batch& batch, const Records& assumed) {
  PostgresArray expected_keys, expected_versions, deleted, keys, values, versions, events;
  for (const auto& [key, record] : assumed) {
    expected_keys.add(key);
    expected_versions.add(std::to_string(record.version));
  }
  std::map<std::string_view, const std::string*> last;
  for (const Write* write : batch.writes()) last[write->key] = write->value ? &*write->value : nullptr;
  for (const auto& [key, value] : batch.counters()) last[key] = &value;
  for (const auto& [key, value] : last) {
    (value == nullptr ? deleted : keys).add(key);
    if (value == nullptr) continue;
    values.add(*value);
    versions.add(std::to_string(version_of(*value)));
  }
  for (const auto event : batch.events()) events.add(event);
  std::vector<std::string> stale;
  for (auto& row : connection.query("select * from opledger.commit($1, $2, $3, $4, $5, $6, $7)",
                                    {expected_keys.finish(), expected_versions.finish(), deleted.finish(),
                                     keys.finish(), values.finish(), versions.finish(), events.finish()})) {
    stale.push_back(std::move(row[0]));
  }
  // A wait for the synchronous standby that is cancelled ends as a success, with only a warning to tell.
  if (connection.was_warned())
    throw Error(Code::store_unavailable, "The database warned during a commit, so its standby may not have it.");
  return stale;
}

// The batch is decided here as if every expected version held, so the usual commit is one round trip.
void write(PostgresConnection& connection, std::vector<Commit>& commits) {
  Records assumed;
  std::vector<std::string> unknown;
  for (const auto& commit : commits) {
    for (const auto& [key, version] : commit.transaction.expected) assumed.try_emplace(key, Record{"", version});
    for (const auto& addition : commit.transaction.additions) unknown.push_back(addition.key);
  }
  std::vector<CommitResult> endings(commits.size());
  do {
    fetch(connection, unknown, assumed);
    Batch batch([&](const std::string& key) { return assumed.at(key); });
    for (std::size_t i = 0; i < commits.size(); ++i) endings[i] = batch.add(commits[i].transaction);
    unknown = submit(connection, batch, assumed);
  } while (!unknown.empty());
  for (std::size_t i = 0; i < commits.size(); ++i) commits[i].ending = endings[i];
}

/// Three connections: one for batches of commits, one for batches of reads, and one for scans.
class SharedStore final : public PostgresStore {
 public:
  SharedStore(Loop& loop, const std::string& url, OnFailover on_failover)
      : loop_(loop), url_(url), on_failover_(std::move(on_failover)), writing_(url), reading_(url), scanning_(url) {
    ensure_ready(writing_, *clock_, on_failover_);
    check_default_is_synchronous(writing_);
    committer_.emplace(loop, upkeep_interval, [this](std::vector<Commit>& commits) { commit_all(commits); });
    reader_.emplace(loop, 1h, [this](std::vector<Read>& reads) { read_all(reads); });
  }

  Future<Record> get(std::string key) override {
    Read job{std::move(key)};
    auto future = job.promise.future();
    reader_->add(std::move(job));
    return future;
  }

  Future<Page> scan(Range range) override {
    return compute_in_background<Page>(loop_, [this, range = std::move(range)] {
      const std::lock_guard lock(scanning_mutex_);
      return reconnecting(scanning_, [&] { return scan_page(range); });
    });
  }

  Future<CommitResult> commit(Transaction transaction) override {
    if (!health_.is_good()) return Future<CommitResult>(CommitResult::indeterminate);
    Commit job{std::move(transaction)};
    auto future = job.promise.future();
    committer_->add(std::move(job));
    return future;
  }

  // VACUUM FULL would stop every node while it ran. This frees the old rows' space for reuse.
  Future<> scrub() override {
    return compute_in_background<std::monostate>(loop_, [url = url_] {
      PostgresConnection connection(url, 24h);
      connection.ensure_open();
      connection.execute("vacuum opledger.records");
      return std::monostate();
    });
  }

  Future<> fence_format_1() override {
    return compute_in_background<std::monostate>(loop_, [this] {
      const std::lock_guard lock(scanning_mutex_);
      reconnecting(scanning_, [&] { upgrade_schema(scanning_); });
      return std::monostate();
    });
  }

  [[nodiscard]] std::string fault() const override { return health_.fault(); }
  [[nodiscard]] bool is_shared() const override { return true; }
  [[nodiscard]] std::function<Instant()> clock() const override {
    return [clock = clock_] { return clock->now(); };
  }

 private:
  // A read is safe to try again, and a connection that died while it was idle shows it only when it is used.
  template <class Work>
  std::invoke_result_t<Work> reconnecting(PostgresConnection& connection, const Work& work) {
    for (bool is_last = false;; is_last = true) {
      if (!health_.is_good()) throw Error(Code::store_unavailable, fault());
      const Duration began = uptime();
      try {
        ensure_ready(connection, *clock_, on_failover_);
        return work();
      } catch (const Error& error) {
        if (!is_last && uptime() - began < quick_failure) continue;
        health_.set(error.what());
        throw;
      }
    }
  }

  Page scan_page(const Range& range) {
    constexpr const char* ascending =
        R"(select key, value, bytes from (select *, sum(octet_length(value)) over (order by key) bytes from
      (select * from opledger.records where key >= $1 and key < $2 order by key limit $3) r) s where bytes - octet_length(value) < $4 order by key)";
    constexpr const char* descending =
        R"(select key, value, bytes from (select *, sum(octet_length(value)) over (order by key desc) bytes from
      (select * from opledger.records where key >= $1 and key < $2 order by key desc limit $3) r) s where bytes - octet_length(value) < $4 order by key desc)";
    Page page;
    for (auto& row :
         scanning_.query(range.descending ? descending : ascending,
                         {range.from, range.to, std::to_string(range.limit), std::to_string(page_bytes_max)})) {
      page.rows.push_back({std::move(row[0]), std::move(row[1])});
      page.more = page.rows.size() >= range.limit || parse_integer(row[2]) >= static_cast<std::int64_t>(page_bytes_max);
    }
    return page;
  }

  void read_all(std::vector<Read>& reads) {
    std::vector<std::string> keys;
    keys.reserve(reads.size());
    for (const auto& read : reads) keys.push_back(read.key);
    try {
      Records records;
      reconnecting(reading_, [&] { fetch(reading_, keys, records); });
      for (auto& read : reads) read.record = records.at(read.key);
    } catch (const Error&) {
      for (auto& read : reads) read.error = std::current_exception();
    }
  }

  // Only a commit shows that commits work, so an empty one is made when there has been none for a while.
  void commit_all(std::vector<Commit>& commits) {
    // Those that waited behind a failure must not wait for another.
    if (!health_.is_good() && !commits.empty()) return;
    try {
      ensure_ready(writing_, *clock_, on_failover_);
      if (uptime() >= next_upkeep_ || !health_.is_good()) {
        check_syncs(writing_);
        clock_->follow(writing_);
        next_upkeep_ = uptime() + 2 * upkeep_interval;
      }
      if (commits.empty() && health_.is_good() && uptime() < next_probe_) return;
      write(writing_, commits);
      next_probe_ = uptime() + probe_interval;
      if (commits.empty()) health_.set({});
    } catch (const Error& error) {
      health_.set(error.what());
    }
  }

  Loop& loop_;
  std::string url_;
  OnFailover on_failover_;
  std::shared_ptr<DatabaseClock> clock_ = std::make_shared<DatabaseClock>();
  Health health_;
  Duration next_upkeep_{}, next_probe_{};
  PostgresConnection writing_, reading_, scanning_;
  std::mutex scanning_mutex_;
  std::optional<BatchThread<Commit>> committer_;
  std::optional<BatchThread<Read>> reader_;
};

}  // namespace

void PostgresStore::check_url(const std::string& url) { const PostgresConnection unopened(url); }

std::unique_ptr<PostgresStore> PostgresStore::open(Loop& loop, const std::string& url, OnFailover on_failover) {
  return std::make_unique<SharedStore>(loop, url, std::move(on_failover));
}

}  // namespace opledger
