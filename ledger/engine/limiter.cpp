#include "engine/limiter.hpp"

namespace opledger {

Limiter::Pool& Limiter::pool_named(const std::string& name, std::int64_t cap) {
  const auto [entry, is_new] = pools_.try_emplace(name);
  Pool& pool = entry->second;
  if (is_new) pool.name = name;
  pool.cap = cap;
  return pool;
}

std::int64_t Limiter::in_flight(const std::string& name) const {
  const auto pool = pools_.find(name);
  return pool == pools_.end() ? 0 : pool->second.in_flight;
}

Limiter::Permit Limiter::try_take(const std::string& name, std::int64_t cap) {
  Pool& pool = pool_named(name, cap);
  return is_closed_ || pool.in_flight >= cap ? nullptr : std::make_shared<Grant>(*this, pool);
}

void Limiter::park(const std::string& name, std::int64_t cap, const std::string& tenant,
                   const std::string& operation_id, bool is_awaited) {
  Pool& pool = pool_named(name, cap);
  if (pool.parked.insert(operation_id).second) join_line(pool, tenant, {operation_id}, is_awaited);
}

void Limiter::park(const std::string& name, const std::string& tenant, const std::shared_ptr<Claim>& claim) {
  join_line(pools_.at(name), tenant, {"", claim}, true);
}

void Limiter::join_line(Pool& pool, const std::string& tenant, Waiting waiting, bool is_awaited) {
  const auto [line, is_new] = pool.lines.try_emplace(tenant);
  if (is_new) pool.rotation.push_back(tenant);
  if (is_awaited) pool.awaited.add(tenant);
  (is_awaited ? line->second.awaited : line->second.backlog).push_back(std::move(waiting));
  // The pool may have emptied while this operation's commit was syncing.
  fill(pool);
}

bool Limiter::has_room(const std::string& name, const std::string& tenant, std::size_t limit) const {
  const auto pool = pools_.find(name);
  return pool == pools_.end() || pool->second.awaited.has_room(tenant, limit);
}

std::size_t Limiter::parked() const {
  std::size_t count = 0;
  for (const auto& entry : pools_) count += entry.second.parked.size();
  return count;
}

void Limiter::release(Pool& pool) {
  --pool.in_flight;
  fill(pool);
}

Limiter::Waiting Limiter::take_next(Pool& pool) {
  const std::string tenant = std::move(pool.rotation.front());
  pool.rotation.pop_front();
  Line& line = pool.lines.at(tenant);
  // A tenant's two queues alternate, so that neither starves.
  line.backlog_is_next = line.awaited.empty() || (!line.backlog_is_next && !line.backlog.empty());
  if (!line.backlog_is_next) pool.awaited.remove(tenant);
  auto& queue = line.backlog_is_next ? line.backlog : line.awaited;
  Waiting next = std::move(queue.front());
  queue.pop_front();
  if (line.awaited.empty() && line.backlog.empty()) {
    pool.lines.erase(tenant);
  } else {
    pool.rotation.push_back(tenant);
  }
  return next;
}

void Limiter::fill(Pool& pool) {
  while (!is_closed_ && pool.in_flight < pool.cap && !pool.rotation.empty()) {
    const Waiting next = take_next(pool);
    if (const auto claim = next.claim.lock()) {
      claim->permit = std::make_shared<Grant>(*this, pool);
      claim->granted.notify();
    } else if (pool.parked.erase(next.operation_id) > 0) {
      resume_(next.operation_id, std::make_shared<Grant>(*this, pool));
    }
  }
}

}  // namespace opledger
