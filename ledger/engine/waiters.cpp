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
      state_(std::make_shared<State>(State{Signal(all.loop_), &who, tells})) {
  auto& waiters = all_.by_operation_[operation_id_];
  place_ = waiters.insert(waiters.end(), state_);
}

Waiter::Waiter(Waiters& all, const Caller& who, std::vector<std::string> tools) : Waiter(all, who, "", false) {
  state_->tools = std::move(tools);
}

Waiter::~Waiter() {
  state_->caller = nullptr;
  const auto waiters = all_.by_operation_.find(operation_id_);
  waiters->second.erase(place_);
  if (waiters->second.empty()) all_.by_operation_.erase(waiters);
}

Task<bool> Waiter::wait_until(Duration deadline) {
  const bool has_news = co_await wait_while_present(all_.loop_, state_->signal, *state_->caller, deadline);
  while (state_->promises > 0) co_await state_->signal.wait(1min);
  co_return has_news;
}

const std::list<Waiters::Handle>& Waiters::waiting_for(const std::string& operation_id) const {
  static const std::list<Handle> none;
  const auto waiters = by_operation_.find(operation_id);
  return waiters == by_operation_.end() ? none : waiters->second;
}

Waiters::Handle Waiters::listener_of(const std::string& operation_id) const {
  for (const auto& waiter : waiting_for(operation_id)) {
    if (waiter->tells && waiter->is_present()) return waiter;
  }
  return nullptr;
}

Waiters::Handle Waiters::worker_for(const Operation& operation, bool only_callers) const {
  for (const auto& waiter : waiting_for(operation.id)) {
    if (waiter->can_take_task()) return waiter;
  }
  if (only_callers) return nullptr;
  for (const auto& waiter : waiting_for("")) {
    if (name_among(waiter->tools, operation.tool, operation.tenant) != nullptr &&
        waiter->caller->covers(operation.tenant) && waiter->can_take_task())
      return waiter;
  }
  return nullptr;
}

const std::string* Waiters::name_among(const std::vector<std::string>& tools, const std::string& tool,
                                       const std::string& tenant) const {
  const Catalog::Item* item = catalog_.item_for(tool, tenant);
  const auto is_its = [&](const std::string& name) {
    return item != nullptr ? contains(item->entry.names, name) : name == tool;
  };
  const auto found = std::find_if(tools.begin(), tools.end(), is_its);
  return found == tools.end() ? nullptr : &*found;
}

void Waiters::announce(const std::shared_ptr<const Operation>& operation) const {
  for (const auto& waiter : waiting_for(operation->id)) {
    const auto known = std::exchange(waiter->latest, operation);
    // Each retry commits a line of history, which must not wake all the retries before it.
    const bool is_news = !known || known->status != operation->status || known->replays == operation->replays;
    if (is_news && operation->status != Status::sending) waiter->signal.notify();
  }
}

void Waiters::wake_all() const {
  for (const auto& entry : by_operation_) {
    for (const auto& waiter : entry.second) waiter->signal.notify();
  }
}

void Waiters::want_worker(const Operation& operation) {
  wanted_[{operation.tool, operation.tenant}].insert(operation.id);
  // A worker may have come while this operation's commit was syncing.
  if (const Handle waiter = worker_for(operation)) waiter->signal.notify();
}

std::optional<std::string> Waiters::take_wanted(const std::vector<std::string>& tools, const Caller& caller) {
  // Tools and tenants take turns.
  auto entry = wanted_.upper_bound(last_wanted_);
  for (std::size_t tried = 0; tried < wanted_.size(); ++tried, ++entry) {
    if (entry == wanted_.end()) entry = wanted_.begin();
    if (!caller.covers(entry->first.second) || name_among(tools, entry->first.first, entry->first.second) == nullptr)
      continue;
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
