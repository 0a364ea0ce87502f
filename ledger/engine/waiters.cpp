#include "engine/waiters.hpp"

#include <algorithm>

namespace opledger {

Task<bool> wait_while_present(Loop& loop, Signal& signal, const Caller& caller, Duration deadline) {
  constexpr Duration presence_check = 1s;
  for (;;) {
    const Duration left = deadline - loop.now().steady;
    const bool is_last = !caller.is_present || left <= presence_check;
    const bool has_news = co_await signal.wait(is_last ? left : presence_check);
    if (has_news || is_last || caller.has_left()) co_return has_news;
  }
}

Waiter::Waiter(Waiters& all, const Caller& who, std::string operation_id, bool tells)
    : all_(all),
      operation_id_(std::move(operation_id)),
      seat_(std::make_shared<Seat>(Seat{Signal(all.loop_), &who, tells})) {
  auto& seats = all_.by_operation_[operation_id_];
  place_ = seats.insert(seats.end(), seat_);
}

Waiter::Waiter(Waiters& all, const Caller& who, std::vector<std::string> tools) : Waiter(all, who, "", false) {
  seat_->tools = std::move(tools);
}

Waiter::~Waiter() {
  seat_->caller = nullptr;
  const auto seats = all_.by_operation_.find(operation_id_);
  seats->second.erase(place_);
  if (seats->second.empty()) all_.by_operation_.erase(seats);
}

Task<bool> Waiter::wait_until(Duration deadline) {
  const bool has_news = co_await wait_while_present(all_.loop_, seat_->signal, *seat_->caller, deadline);
  while (seat_->promises > 0) co_await seat_->signal.wait(1min);
  co_return has_news;
}

const std::list<Waiters::Seat>& Waiters::seats_at(const std::string& operation_id) const {
  static const std::list<Seat> none;
  const auto seats = by_operation_.find(operation_id);
  return seats == by_operation_.end() ? none : seats->second;
}

Waiters::Seat Waiters::listener_of(const std::string& operation_id) const {
  for (const auto& seat : seats_at(operation_id)) {
    if (seat->tells && seat->is_present()) return seat;
  }
  return nullptr;
}

Waiters::Seat Waiters::worker_for(const Operation& operation) const {
  for (const auto& seat : seats_at(operation.id)) {
    if (seat->can_take_task()) return seat;
  }
  for (const auto& seat : seats_at("")) {
    if (contains(seat->tools, operation.tool) && seat->caller->covers(operation.tenant) && seat->can_take_task())
      return seat;
  }
  return nullptr;
}

void Waiters::announce(const std::shared_ptr<const Operation>& operation) const {
  for (const auto& seat : seats_at(operation->id)) {
    const auto known = std::exchange(seat->latest, operation);
    // Each retry commits a line of history, which must not wake all the retries before it.
    const bool is_news = !known || known->status != operation->status || known->replays == operation->replays;
    if (is_news && operation->status != Status::sending) seat->signal.notify();
  }
}

void Waiters::wake_all() const {
  for (const auto& entry : by_operation_) {
    for (const auto& seat : entry.second) seat->signal.notify();
  }
}

void Waiters::want_worker(const Operation& operation) {
  wanted_[{operation.tool, operation.tenant}].insert(operation.id);
  // A worker may have come while this operation's commit was syncing.
  if (const Seat seat = worker_for(operation)) seat->signal.notify();
}

std::optional<std::string> Waiters::take_wanted(const std::vector<std::string>& tools, const Caller& caller) {
  // Tools and tenants take turns.
  auto entry = wanted_.upper_bound(last_wanted_);
  for (std::size_t tried = 0; tried < wanted_.size(); ++tried, ++entry) {
    if (entry == wanted_.end()) entry = wanted_.begin();
    if (!contains(tools, entry->first.first) || !caller.covers(entry->first.second)) continue;
    last_wanted_ = entry->first;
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
