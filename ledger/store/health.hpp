#pragma once

#include <atomic>
#include <mutex>

#include "base/log.hpp"
#include "store/store.hpp"

namespace opledger {

/// Whether a store works, for all of its threads.
class Health {
 public:
  [[nodiscard]] bool is_good() const { return is_good_; }
  [[nodiscard]] std::string fault() const {
    const std::lock_guard lock(mutex_);
    return fault_;
  }

  /// Empty when it works again.
  void set(const std::string& fault) {
    const std::lock_guard lock(mutex_);
    if (is_good_ && !fault.empty()) log::error(fault + " Nothing is sent until the store works again.");
    if (!is_good_ && fault.empty()) log::warn("The store works again.");
    fault_ = fault;
    is_good_ = fault.empty();
  }

 private:
  mutable std::mutex mutex_;
  std::string fault_;
  std::atomic<bool> is_good_ = true;
};

/// A transaction on its way through a store's committer.
struct Commit {
  Transaction transaction;
  Promise<CommitResult> promise;
  CommitResult ending = CommitResult::indeterminate;

  void finish() const { promise.set(ending); }
};

}  // namespace opledger
