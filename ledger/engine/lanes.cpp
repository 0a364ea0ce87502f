#include "engine/lanes.hpp"

namespace opledger {

Lanes::Slot Lanes::try_take(const std::string& name, std::int64_t cap) {
  const auto [entry, is_new] = lanes_.try_emplace(name);
  Lane& lane = entry->second;
  if (is_new) lane.name = name;
  lane.cap = cap;
  return is_closed_ || lane.in_flight >= cap ? nullptr : std::make_shared<Share>(*this, lane);
}

void Lanes::park(const std::string& name, const std::string& operation_id, bool is_awaited) {
  Lane& lane = lanes_.at(name);
  if (lane.parked.insert(operation_id).second) (is_awaited ? lane.awaited : lane.backlog).push_back(operation_id);
  // The lane may have emptied while this operation's commit was syncing.
  fill(lane);
}

std::size_t Lanes::awaited_in(const std::string& name) const {
  const auto lane = lanes_.find(name);
  return lane == lanes_.end() ? 0 : lane->second.awaited.size();
}

std::size_t Lanes::parked() const {
  std::size_t count = 0;
  for (const auto& entry : lanes_) count += entry.second.parked.size();
  return count;
}

void Lanes::release(Lane& lane) {
  --lane.in_flight;
  fill(lane);
}

void Lanes::fill(Lane& lane) {
  while (!is_closed_ && lane.in_flight < lane.cap && !lane.parked.empty()) {
    // The two lines alternate, so that neither starves.
    lane.backlog_is_next = lane.awaited.empty() || (!lane.backlog_is_next && !lane.backlog.empty());
    auto& line = lane.backlog_is_next ? lane.backlog : lane.awaited;
    const std::string operation_id = std::move(line.front());
    line.pop_front();
    lane.parked.erase(operation_id);
    resume_(operation_id, std::make_shared<Share>(*this, lane));
  }
}

}  // namespace opledger
