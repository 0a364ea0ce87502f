#include "store/rocks.hpp"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "base/log.hpp"
#include "base/text.hpp"
#include "store/rocks_database.hpp"

namespace opledger {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr Duration mark_sync_interval = 1s;
constexpr Duration reopen_interval = 500ms;

/// One committer thread merges whatever is waiting into one synced write. After a failure it reopens the database,
/// since only that shows whether the failed write is there.
class MergingStore final : public RocksStore {
 public:
  MergingStore(Loop& loop, RocksOptions options)
      : loop_(loop), options_(std::move(options)), database_(std::make_unique<RocksDatabase>(options_)) {
    committer_ = std::thread([this] { run_committer(); });
  }

  ~MergingStore() override {
    {
      const std::lock_guard lock(queue_mutex_);
      stopping_ = true;
    }
    queue_changed_->notify_one();
    committer_.join();
  }

  Future<Record> get(std::string key) override {
    if (const std::shared_lock lock(database_mutex_, std::try_to_lock); lock && healthy_) {
      if (auto record = database_->get_from_memory(key)) return Future<Record>(std::move(*record));
    }
    return read<Record>([key = std::move(key)](RocksDatabase& database) { return database.get(key); });
  }

  Future<Page> scan(Range range) override {
    return read<Page>([range = std::move(range)](RocksDatabase& database) { return database.scan(range); });
  }

  Future<Ending> commit(Transaction transaction) override {
    if (!healthy_) return Future<Ending>(Ending::indeterminate);
    Promise<Ending> promise;
    auto future = promise.future();
    bool was_idle = false;
    {
      const std::lock_guard lock(queue_mutex_);
      was_idle = queue_.empty();
      queue_.push_back({std::move(transaction), std::move(promise)});
    }
    // Waking it after the loop's other ready work lets that work join this sync.
    if (was_idle) loop_.post([changed = queue_changed_] { changed->notify_one(); });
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
    options_.repair = false;
    database_->accept_losses();
    return Future<>(std::monostate());
  }

  [[nodiscard]] std::string fault() const override {
    const std::lock_guard lock(queue_mutex_);
    return fault_;
  }
  [[nodiscard]] bool is_shared() const override { return false; }

 private:
  struct Waiting {
    Transaction transaction;
    Promise<Ending> promise;
    Ending ending = Ending::indeterminate;
  };

  template <class T, class Work>
  Future<T> read(Work work) {
    const Promise<T> promise;
    const auto outcome = std::make_shared<detail::Outcome<T>>();
    loop_.offload(
        [this, outcome, work = std::move(work)] {
          try {
            const std::shared_lock lock(database_mutex_);
            if (!healthy_) throw Error(Code::store_unavailable, fault());
            outcome->value = work(*database_);
          } catch (const Error&) {
            outcome->error = std::current_exception();
          }
        },
        [promise, outcome] {
          outcome->error ? promise.fail(outcome->error) : promise.set(std::move(*outcome->value));
        });
    return promise.future();
  }

  template <class Work>
  Future<> maintain(Work work) {
    return read<std::monostate>([work = std::move(work)](RocksDatabase& database) {
      work(database);
      return std::monostate();
    });
  }

  void run_committer() {
    auto next_upkeep = SteadyClock::now();
    for (;;) {
      const auto waiting = std::make_shared<std::vector<Waiting>>();
      {
        std::unique_lock lock(queue_mutex_);
        queue_changed_->wait_for(lock, reopen_interval, [&] { return stopping_ || !queue_.empty(); });
        if (stopping_) return;
        waiting->swap(queue_);
      }
      if (!waiting->empty()) {
        if (healthy_) guarded([&] { write(*waiting); });
        loop_.post([waiting] {
          for (const auto& each : *waiting) each.promise.set(each.ending);
        });
      }
      if (SteadyClock::now() < next_upkeep) continue;
      guarded([&] { healthy_ ? sync_mark() : reopen(); });
      next_upkeep = SteadyClock::now() + (healthy_ ? mark_sync_interval : reopen_interval);
    }
  }

  void write(std::vector<Waiting>& waiting) {
    const std::shared_lock lock(database_mutex_);
    Batch batch([&](const std::string& key) { return database_->get(key); });
    std::vector<Ending> endings;
    endings.reserve(waiting.size());
    for (const auto& each : waiting) endings.push_back(batch.add(each.transaction));
    if (!batch.empty()) database_->write(batch);
    for (std::size_t i = 0; i < waiting.size(); ++i) waiting[i].ending = endings[i];
  }

  void sync_mark() {
    const std::shared_lock lock(database_mutex_);
    database_->sync_mark();
  }

  void reopen() {
    const std::unique_lock lock(database_mutex_);
    database_.reset();
    database_ = std::make_unique<RocksDatabase>(options_);
    set_fault({});
    log::warn("The store works again.");
  }

  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const Error& error) {
      if (healthy_) log::error(concat(error.what(), " Nothing is sent until it works again."));
      set_fault(error.what());
    }
  }

  void set_fault(std::string fault) {
    const std::lock_guard lock(queue_mutex_);
    fault_ = std::move(fault);
    healthy_ = fault_.empty();
  }

  Loop& loop_;
  RocksOptions options_;
  std::shared_mutex database_mutex_;  // Held alone only to replace the database.
  std::unique_ptr<RocksDatabase> database_;
  std::atomic<bool> healthy_ = true;

  mutable std::mutex queue_mutex_;
  std::shared_ptr<std::condition_variable> queue_changed_ = std::make_shared<std::condition_variable>();
  std::vector<Waiting> queue_;
  std::string fault_;
  bool stopping_ = false;
  std::thread committer_;
};

}  // namespace

std::unique_ptr<RocksStore> RocksStore::open(Loop& loop, const RocksOptions& options) {
  return std::make_unique<MergingStore>(loop, options);
}

}  // namespace opledger
