#include "store/batch.hpp"

#include "store/counter.hpp"

namespace opledger {

CommitResult Batch::add(const Transaction& transaction) {
  for (const auto& [key, version] : transaction.expected) {
    // Nobody can have read what this batch wrote, since it is not durable yet.
    if (written_.contains(key) || read_(key).version != version) return CommitResult::conflict;
  }
  std::unordered_map<std::string, std::string> changed;
  for (const auto& addition : transaction.additions) {
    const std::string& key = addition.key;
    auto value = added(changed.contains(key)     ? changed.at(key)
                       : counters_.contains(key) ? counters_.at(key)
                                                 : read_(key).value,
                       addition);
    if (!value) return CommitResult::over_limit;
    if (addition.count != 0) changed[key] = std::move(*value);
  }
  for (auto& [key, value] : changed) counters_[key] = std::move(value);
  for (const auto& write : transaction.writes) {
    writes_.push_back(&write);
    written_.insert(write.key);
  }
  events_.insert(events_.end(), transaction.events.begin(), transaction.events.end());
  return CommitResult::committed;
}

std::int64_t version_of(std::string_view value) {
  return static_cast<std::int64_t>(std::hash<std::string_view>()(value) | 1);
}

}  // namespace opledger
