#pragma once

// The engine's private parts, for its own files.

#include <algorithm>

#include "engine/engine.hpp"

namespace opledger {

inline constexpr const char* catalog_lock = "the catalog";

inline constexpr std::size_t calls_max = 20'000;  // Being admitted or waiting, in all.

/// Counts one call among those of its tenant. Throws `overloaded`.
class InFlight {
 public:
  InFlight(Shares& calls, std::string tenant) : calls_(calls), tenant_(std::move(tenant)) {
    if (!calls_.has_room(tenant_, calls_max))
      throw Error(Code::overloaded, concat("Already ", calls_max, " calls are waiting."));
    calls_.add(tenant_);
  }
  InFlight(const InFlight&) = delete;
  ~InFlight() { calls_.remove(tenant_); }

 private:
  Shares& calls_;
  std::string tenant_;
};

/// An executor should not throw. If one does, nothing is known of what it did.
Task<Verdict> run_surely(Executor& executor, Job job);

/// Marks a job as this engine's, from before its record is committed until its result is.
class Engine::Running {
 public:
  Running(Engine& engine, std::string its_operation_id, std::int64_t its_token)
      : operation_id(std::move(its_operation_id)), token(its_token), engine_(engine) {
    engine_.running_.emplace(operation_id, token);
    ++engine_.jobs_;
  }
  Running(const Running&) = delete;
  ~Running() {
    end();
    --engine_.jobs_;
  }

  /// Lets the commit that records its result start the next job.
  void end() {
    if (std::exchange(has_ended_, true)) return;
    const auto [first, last] = engine_.running_.equal_range(operation_id);
    engine_.running_.erase(std::find_if(first, last, [&](const auto& job) { return job.second == token; }));
  }

  const std::string operation_id;
  const std::int64_t token;

 private:
  Engine& engine_;
  bool has_ended_ = false;
};

/// What one effect holds from its decision until its commit has ended.
struct Engine::Reserved {
  Reserved() = default;
  Reserved(const Reserved&) = delete;
  ~Reserved() {
    if (!waiter) return;
    --waiter->promises;
    waiter->signal.notify();
  }

  Limiter::Permit permit;
  std::shared_ptr<Running> running;
  Waiters::Handle waiter;  // It stays for the answer or the task.
};

template <class Input>
Task<std::shared_ptr<const Operation>> Engine::apply(std::string operation_id, Input input) {
  const Update plain{input};
  co_return co_await update(std::move(operation_id), plain);
}

}  // namespace opledger
