#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "base/async.hpp"
#include "base/time.hpp"

namespace opledger {

/// The one thread that decides, with its clock and its randomness. A simulator supplies its own.
class Loop {
 public:
  using Work = std::function<void()>;
  using TimerId = std::pair<Duration, std::uint64_t>;

  virtual ~Loop() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  [[nodiscard]] virtual std::uint64_t random() = 0;
  /// The only member that other threads may call.
  virtual void post(Work work) = 0;
  virtual TimerId after(Duration delay, Work work) = 0;
  virtual void cancel(TimerId timer) = 0;
  /// Runs `work` on another thread, then `done` here.
  virtual void offload(Work work, Work done) = 0;
  /// The same for work that keeps a processor busy. It has one thread of its own, so that it neither holds up reads of
  /// the store nor needs memory for many large values at once.
  virtual void compute(Work work, Work done) { offload(std::move(work), std::move(done)); }

  Future<> sleep(Duration delay);
  /// Lets other work run.
  Future<> yield();
  /// 128 random bits in hex.
  [[nodiscard]] std::string random_hex();
};

/// Runs `work` after `delay`, unless it is destroyed first.
class Timer {
 public:
  Timer(Loop& loop, Duration delay, Loop::Work work) : loop_(loop), id_(loop.after(delay, std::move(work))) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { loop_.cancel(id_); }

 private:
  Loop& loop_;
  Loop::TimerId id_;
};

/// Wakes the one coroutine that waits on it. A notice given while nobody waits is kept for the next wait.
class Signal {
 public:
  explicit Signal(Loop& loop) : loop_(loop) {}

  void notify();
  /// False if the time ran out first.
  Task<bool> wait(Duration limit);

 private:
  Loop& loop_;
  std::optional<Promise<>> waiter_;
  bool noticed_ = false;
};

}  // namespace opledger
