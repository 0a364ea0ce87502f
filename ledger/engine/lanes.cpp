#include "engine/lanes.hpp"

namespace opledger {

Lanes::Slot Lanes::try_take(const std::string& name, std::int64_t cap) {
  const auto [entry, is_new] = lanes_.try_emplace(name);
  Lane& lane = entry->second;
  if (is_new) lane.name = name;
  lane.cap = cap;
  return is_closed_ || lane.in_flight >= cap ? nullptr : std::make_shared<Share>(*this, lane);
}

void Lanes::park(const std::string& name, const std::string& tenant, const std::string& operation_id, bool is_awaited) {
  Lane& lane = lanes_.at(name);
  if (lane.parked.insert(operation_id).second) join_line(lane, tenant, {operation_id}, is_awaited);
}

void Lanes::park(const std::string& name, const std::string& tenant, const std::shared_ptr<Claim>& claim) {
  join_line(lanes_.at(name), tenant, {"", claim}, true);
}

void Lanes::join_line(Lane& lane, const std::string& tenant, Waiting waiting, bool is_awaited) {
  const auto [line, is_new] = lane.lines.try_emplace(tenant);
  if (is_new) lane.rotation.push_back(tenant);
  if (is_awaited) lane.awaited.add(tenant);
  (is_awaited ? line->second.awaited : line->second.backlog).push_back(std::move(waiting));
  // The lane may have emptied while this operation's commit was syncing.
  fill(lane);
}

bool Lanes::has_room(const std::string& name, const std::string& tenant, std::size_t limit) const {
  const auto lane = lanes_.find(name);
  return lane == lanes_.end() || lane->second.awaited.has_room(tenant, limit);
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

Lanes::Waiting Lanes::take_next(Lane& lane) {
  const std::string tenant = std::move(lane.rotation.front());
  lane.rotation.pop_front();
  Line& line = lane.lines.at(tenant);
  // A tenant's two queues alternate, so that neither starves.
  line.backlog_is_next = line.awaited.empty() || (!line.backlog_is_next && !line.backlog.empty());
  if (!line.backlog_is_next) lane.awaited.remove(tenant);
  auto& queue = line.backlog_is_next ? line.backlog : line.awaited;
  Waiting next = std::move(queue.front());
  queue.pop_front();
  if (line.awaited.empty() && line.backlog.empty()) {
    lane.lines.erase(tenant);
  } else {
    lane.rotation.push_back(tenant);
  }
  return next;
}

void Lanes::fill(Lane& lane) {
  while (!is_closed_ && lane.in_flight < lane.cap && !lane.rotation.empty()) {
    const Waiting next = take_next(lane);
    if (const auto claim = next.claim.lock()) {
      claim->slot = std::make_shared<Share>(*this, lane);
      claim->granted.notify();
    } else if (lane.parked.erase(next.operation_id) > 0) {
      resume_(next.operation_id, std::make_shared<Share>(*this, lane));
    }
  }
}

}  // namespace opledger
