#pragma once

#include <map>
#include <set>

#include "base/text.hpp"
#include "record/operation.hpp"

namespace opledger {

/// The operations on record that wait here for their resources, oldest first. It only saves time: each is also woken
/// now and then.
class ResourceLines {
 public:
  void join(const Operation& op) { lines_[name_of_line(op)].emplace(op.opened_us, op.id); }

  /// Takes `op` out of its line. If it leaves the resource free, this gives the next in that line, or else nothing.
  [[nodiscard]] std::optional<std::string> leave(const Operation& op) {
    const auto line = lines_.empty() || op.resource.empty() ? lines_.end() : lines_.find(name_of_line(op));
    if (line == lines_.end()) return std::nullopt;
    auto& waiting = line->second;
    waiting.erase({op.opened_us, op.id});
    std::optional<std::string> next;
    if (!waiting.empty() && !op.occupies_resource()) next = std::move(waiting.extract(waiting.begin()).value().second);
    if (waiting.empty()) lines_.erase(line);
    return next;
  }

 private:
  static std::string name_of_line(const Operation& op) {
    return concat(op.tenant, '\0', op.folded_resource.empty() ? op.resource : op.folded_resource);
  }

  std::map<std::string, std::set<std::pair<std::int64_t, std::string>>> lines_;
};

}  // namespace opledger
