#include "store/rocks.hpp"

#include <shared_mutex>

#include "base/background.hpp"
#include "record/names.hpp"
#include "store/batch_thread.hpp"
#include "store/health.hpp"
#include "store/recent.hpp"
#include "store/rocks_database.hpp"

namespace opledger {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Duration mark_sync_interval = 1s;
constexpr Duration reopen_interval = 500ms;

// Every change of an operation expects the state too.
bool is_cached(std::string_view key) { return key.starts_with(keys::operation) || key == keys::state; }

/// One committer thread merges whatever is waiting into one synced write. After a failure it reopens the database,
/// since only that shows whether the failed write is there.
class MergingStore final : public RocksStore {
 public:
  MergingStore(Loop& loop, RocksOptions options)
      : loop_(loop), options_(std::move(options)), database_(std::make_unique<RocksDatabase>(options_)) {}

  Future<Record> get(std::string key) override {
    if (auto record = health_.is_good() && is_cached(key) ? recent_.find(key) : std::nullopt)
      return Future<Record>(std::move(*record));
    if (const std::shared_lock lock(database_mutex_, std::try_to_lock); lock && health_.is_good()) {
      if (auto record = fetch(key, [&] { return database_->get_from_memory(key); }))
        return Future<Record>(std::move(*record));
    }
    return read<Record>([this, key = std::move(key)](RocksDatabase& database) {
      return *fetch(key, [&] { return database.get(key); });
    });
  }

  Future<Page> scan(Range range) override {
    return read<Page>([range = std::move(range)](RocksDatabase& database) { return database.scan(range); });
  }

  Future<CommitResult> commit(Transaction transaction) override {
    if (!health_.is_good()) return Future<CommitResult>(CommitResult::indeterminate);
    const Pace pace = transaction.pace;
    Commit job{std::move(transaction)};
    auto future = job.promise.future();
    committer_.add(std::move(job), pace);
    return future;
  }

  Future<> scrub() override {
    return maintain([](RocksDatabase& database) { database.scrub(); });
  }
  Future<> copy_to(std::string folder) override {
    return maintain([folder = std::move(folder)](RocksDatabase& database) { database.copy_to(folder); });
  }
  Future<> accept_losses() override {
    const std::unique_lock lock(database_mutex_);
    if (!health_.is_good()) throw Error(Code::store_unavailable, fault());
    options_.repair = false;
    database_->accept_losses();
    return Future<>(std::monostate());
  }

  [[nodiscard]] std::string fault() const override { return health_.fault(); }
  [[nodiscard]] bool is_shared() const override { return false; }

 private:
  template <class Read>
  std::optional<Record> fetch(const std::string& key, Read from_database) {
    return is_cached(key) ? recent_.read_through(key, from_database) : from_database();
  }

  template <class T, class Work>
  Future<T> read(Work work) {
    return compute_in_background<T>(loop_, [this, work = std::move(work)] {
      const std::shared_lock lock(database_mutex_);
      if (!health_.is_good()) throw Error(Code::store_unavailable, fault());
      return work(*database_);
    });
  }

  template <class Work>
  Future<> maintain(Work work) {
    return read<std::monostate>([work = std::move(work)](RocksDatabase& database) {
      work(database);
      return std::monostate();
    });
  }

  void work_on(std::vector<Commit>& commits) {
    try {
      if (health_.is_good() && !commits.empty()) write(commits);
      if (SteadyClock::now() < next_upkeep_) return;
      next_upkeep_ = SteadyClock::now() + (health_.is_good() ? mark_sync_interval : reopen_interval);
      health_.is_good() ? sync_mark() : reopen();
    } catch (const Error& error) {
      health_.set(error.what());
    }
  }

  void write(std::vector<Commit>& commits) {
    const std::shared_lock lock(database_mutex_);
    Batch batch([&](const std::string& key) {
      auto record = is_cached(key) ? recent_.find(key) : std::nullopt;
      return record ? std::move(*record) : *fetch(key, [&] { return database_->get(key); });
    });
    std::vector<CommitResult> endings;
    endings.reserve(commits.size());
    for (const auto& commit : commits) endings.push_back(batch.add(commit.transaction));
    std::vector<const Write*> operations = batch.writes();
    std::erase_if(operations, [](const Write* write) { return !is_cached(write->key); });
    for (const Write* write : operations) recent_.forget(write->key);
    if (!batch.empty()) database_->write(batch);
    for (const Write* write : operations) recent_.keep(*write);
    for (std::size_t i = 0; i < commits.size(); ++i) commits[i].ending = endings[i];
  }

  void sync_mark() {
    const std::shared_lock lock(database_mutex_);
    database_->sync_mark();
  }

  void reopen() {
    const std::unique_lock lock(database_mutex_);
    database_.reset();
    recent_.clear();
    database_ = std::make_unique<RocksDatabase>(options_);
    health_.set({});
  }

  Loop& loop_;
  RocksOptions options_;
  std::shared_mutex database_mutex_;  // Held alone only to replace the database.
  std::unique_ptr<RocksDatabase> database_;
  RecentRecords recent_;
  Health health_;
  SteadyClock::time_point next_upkeep_;
  BatchThread<Commit> committer_{loop_, reopen_interval, [this](std::vector<Commit>& commits) { work_on(commits); }};
};

}  // namespace

std::unique_ptr<RocksStore> RocksStore::open(Loop& loop, const RocksOptions& options) {
  return std::make_unique<MergingStore>(loop, options);
}

}  // namespace opledger
