#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/loop.hpp"

namespace opledger {

/// A thread that takes all the jobs that are waiting at once, so that they share a sync or a round trip.
/// Each job's `finish` then runs on the loop.
template <class Job>
class BatchThread {
 public:
  /// `work` is also called with no jobs, at least every `idle_interval`.
  BatchThread(Loop& loop, Duration idle_interval, std::function<void(std::vector<Job>&)> work)
      : loop_(loop), thread_([this, idle_interval, work = std::move(work)] { run(idle_interval, work); }) {}
  BatchThread(const BatchThread&) = delete;

  ~BatchThread() {
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
    }
    changed_->notify_one();
    thread_.join();
  }

  void add(Job job, bool may_linger = false) {
    const std::lock_guard lock(mutex_);
    if (!may_linger) make_due();
    if (may_linger && queue_.empty()) {
      lingering_.emplace(loop_, linger_max, [this] {
        const std::lock_guard later(mutex_);
        if (!queue_.empty()) make_due();
      });
    }
    queue_.push_back(std::move(job));
    if (is_due_ && queue_.size() == worthwhile_batch) changed_->notify_one();
  }

 private:
  static constexpr Duration linger_max = 2ms;
  // Past this it pays to start, so that the two threads work side by side.
  static constexpr std::size_t worthwhile_batch = 16;

  // Waking it after the loop's other ready work lets that work join this batch.
  void make_due() {
    if (!std::exchange(is_due_, true)) loop_.post([changed = changed_] { changed->notify_one(); });
  }

  void run(Duration idle_interval, const std::function<void(std::vector<Job>&)>& work) {
    for (;;) {
      auto jobs = std::make_shared<std::vector<Job>>();
      {
        std::unique_lock lock(mutex_);
        changed_->wait_for(lock, idle_interval, [&] { return is_stopping_ || is_due_; });
        if (is_stopping_) return;
        jobs->swap(queue_);
        is_due_ = false;
      }
      work(*jobs);
      if (jobs->empty()) continue;
      loop_.post([jobs = std::move(jobs)] {
        for (auto& job : *jobs) job.finish();
      });
    }
  }

  Loop& loop_;
  std::mutex mutex_;
  std::shared_ptr<std::condition_variable> changed_ = std::make_shared<std::condition_variable>();
  std::vector<Job> queue_;
  std::optional<Timer> lingering_;
  bool is_due_ = false, is_stopping_ = false;
  std::thread thread_;
};

}  // namespace opledger
