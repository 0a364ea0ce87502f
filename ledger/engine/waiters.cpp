#include "engine/waiters.hpp"

#include <algorithm>

namespace opledger {

Waiter::Waiter(Waiters& all, const Caller& who, std::string operation_id, bool tells)
    : all_(all),
      operation_id_(std::move(operation_id)),
      seat_(std::make_shared<Seat>(Seat{Signal(all.loop_), &who, tells})) {
  all_.by_operation_.emplace(operation_id_, seat_);
}

Waiter::Waiter(Waiters& all, const Caller& who, std::vector<std::string> tools) : Waiter(all, who, "", false) {
  seat_->tools = std::move(tools);
}

Waiter::~Waiter() {
  seat_->caller = nullptr;
  const auto [first, last] = all_.by_operation_.equal_range(operation_id_);
  all_.by_operation_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == seat_; }));
}

Task<bool> Waiter::wait_until(Duration deadline) {
  const bool has_news = co_await seat_->signal.wait(deadline - all_.loop_.now().steady);
  while (seat_->promises > 0) co_await seat_->signal.wait(1min);
  co_return has_news;
}

Waiters::Seat Waiters::listener_of(const std::string& operation_id) const {
  for (auto [entry, last] = by_operation_.equal_range(operation_id); entry != last; ++entry) {
    if (entry->second->tells && entry->second->is_present()) return entry->second;
  }
  return nullptr;
}

Waiters::Seat Waiters::worker_for(const Operation& operation) const {
  for (auto [entry, last] = by_operation_.equal_range(operation.id); entry != last; ++entry) {
    if (entry->second->can_take_task()) return entry->second;
  }
  for (auto [entry, last] = by_operation_.equal_range(""); entry != last; ++entry) {
    const auto& seat = entry->second;
    if (contains(seat->tools, operation.tool) && seat->caller->covers(operation.tenant) && seat->can_take_task())
      return seat;
  }
  return nullptr;
}

void Waiters::announce(const std::shared_ptr<const Operation>& operation) const {
  for (auto [entry, last] = by_operation_.equal_range(operation->id); entry != last; ++entry) {
    entry->second->latest = operation;
    if (operation->status != Status::sending) entry->second->signal.notify();
  }
}

void Waiters::wake_all() const {
  for (const auto& entry : by_operation_) entry.second->signal.notify();
}

void Waiters::want_worker(const Operation& operation) {
  wanted_[{operation.tool, operation.tenant}].insert(operation.id);
  // A worker may have come while this operation's commit was syncing.
  if (const Seat seat = worker_for(operation)) seat->signal.notify();
}

std::optional<std::string> Waiters::take_wanted(const std::vector<std::string>& tools, const Caller& caller) {
  for (auto entry = wanted_.begin(); entry != wanted_.end(); ++entry) {
    if (!contains(tools, entry->first.first) || !caller.covers(entry->first.second)) continue;
    std::string operation_id = std::move(entry->second.extract(entry->second.begin()).value());
    if (entry->second.empty()) wanted_.erase(entry);
    return operation_id;
  }
  return std::nullopt;
}

bool Waiters::take_wanted(const Operation& operation) {
  const auto entry = wanted_.find({operation.tool, operation.tenant});
  if (entry == wanted_.end() || entry->second.erase(operation.id) == 0) return false;
  if (entry->second.empty()) wanted_.erase(entry);
  return true;
}

}  // namespace opledger
