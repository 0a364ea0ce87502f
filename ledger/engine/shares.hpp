#pragma once

#include <string>
#include <unordered_map>

namespace opledger {

/// Counts what each tenant has of something limited. Once the limit is reached, only a tenant that has less than an
/// equal share gets more, so that no tenant can shut another out.
class Shares {
 public:
  void add(const std::string& tenant) {
    ++counts_[tenant];
    ++total_;
  }

  void remove(const std::string& tenant) {
    if (const auto count = counts_.find(tenant); --count->second == 0) counts_.erase(count);
    --total_;
  }

  [[nodiscard]] bool has_room(const std::string& tenant, std::size_t limit) const {
    if (total_ < limit) return true;
    const auto count = counts_.find(tenant);
    return total_ < 2 * limit && (count == counts_.end() || count->second < limit / counts_.size());
  }

  [[nodiscard]] std::size_t total() const { return total_; }

 private:
  std::unordered_map<std::string, std::size_t> counts_;
  std::size_t total_ = 0;
};

}  // namespace opledger
