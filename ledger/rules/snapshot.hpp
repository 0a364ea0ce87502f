#pragma once

#include <any>
#include <functional>
#include <unordered_map>

#include "base/effort.hpp"
#include "record/names.hpp"
#include "store/transaction.hpp"

namespace opledger {

/// What the core throws when its snapshot lacks something. The engine adds that, and has it decide afresh.
struct Missing {
  std::vector<std::string> keys;
  /// If set: a pure function that is too slow for the deciding thread, and the name for its result.
  std::function<std::any(const Names&)> work;
  std::string name;
};

/// The records that one decision has been given, and what has been worked out from them.
class Snapshot {
 public:
  void add(std::string key, Record record) { records_.insert_or_assign(std::move(key), std::move(record)); }
  void add_result(std::string name, std::any result) { results_[std::move(name)] = std::move(result); }

  /// Throws Missing.
  [[nodiscard]] const Record& at(const std::string& key) const {
    const auto found = records_.find(key);
    if (found == records_.end()) throw Missing{{key}};
    return found->second;
  }

  /// Asks for several records at once. Throws Missing.
  void need(std::vector<std::string> keys) const {
    std::erase_if(keys, [&](const std::string& key) { return records_.contains(key); });
    if (!keys.empty()) throw Missing{std::move(keys)};
  }

  /// The result of `work`, which runs once for each `name` and takes time in proportion to `bytes`. It may outlive the
  /// decision, so it must hold copies of what the decision made. Throws Missing, or what `work` throws.
  template <class Work>
  [[nodiscard]] auto result_of(const std::string& name, const Names& names, std::size_t bytes, Work work) const {
    auto found = results_.find(name);
    if (found == results_.end() && bytes >= light_bytes_max) throw Missing{{}, std::move(work), name};
    if (found == results_.end()) found = results_.emplace(name, work(names)).first;
    return std::any_cast<std::invoke_result_t<Work, const Names&>>(found->second);
  }

 private:
  std::unordered_map<std::string, Record> records_;
  mutable std::unordered_map<std::string, std::any> results_;
};

}  // namespace opledger
