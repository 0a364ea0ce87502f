#pragma once

#include <functional>
#include <string_view>
#include <unordered_map>

#include "store/store.hpp"

namespace opledger {

/// Decides transactions in order and merges the accepted ones into one write. Every store shares this meaning.
class Batch {
 public:
  /// How to read what was durable before this batch.
  using Read = std::function<Record(const std::string& key)>;

  explicit Batch(Read read) : read_(std::move(read)) {}

  /// An accepted transaction must outlive the batch, and its ending holds only once the batch is durable.
  [[nodiscard]] CommitResult add(const Transaction& transaction);

  /// In order; a key may appear more than once.
  [[nodiscard]] const std::vector<const Write*>& writes() const { return writes_; }
  [[nodiscard]] const std::vector<std::string_view>& events() const { return events_; }
  /// Each counter that was added to, with its new value.
  [[nodiscard]] const std::unordered_map<std::string, std::string>& counters() const { return counters_; }
  [[nodiscard]] bool empty() const { return writes_.empty() && events_.empty() && counters_.empty(); }

 private:
  Read read_;
  std::vector<const Write*> writes_;
  std::unordered_set<std::string_view> written_;
  std::vector<std::string_view> events_;
  std::unordered_map<std::string, std::string> counters_;
};

/// A version for stores that keep none: equal values are the same state.
[[nodiscard]] std::int64_t version_of(std::string_view value);

}  // namespace opledger
