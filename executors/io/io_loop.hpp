#pragma once

#include <memory>

#include "base/loop.hpp"

namespace boost::asio {
class io_context;
}

namespace opledger {

/// The real loop: Asio, the machine's clocks and OpenSSL's randomness.
class IoLoop final : public Loop {
 public:
  IoLoop();
  ~IoLoop() override;

  [[nodiscard]] Instant now() const override;
  [[nodiscard]] std::uint64_t random() override;
  void post(Work work) override;
  TimerId after(Duration delay, Work work) override;
  void cancel(TimerId timer) override;
  void offload(Work work, Work done) override;
  void compute(Work work, Work done) override;

  /// Waits for offloaded work, so that what it uses can be destroyed.
  void wait_for_helpers();
  [[nodiscard]] boost::asio::io_context& context();

  /// Runs the loop on the calling thread until `task` has ended, and gives its result.
  template <class T>
  T run_until_done(Task<T> task) {
    detail::Outcome<T> outcome;
    Scope scope;
    bool is_done = false;
    scope.spawn(finish(std::move(task), outcome, is_done));
    while (!is_done) run_one();  // NOLINT(bugprone-infinite-loop): `finish` sets it.
    return outcome.take();
  }

  /// Replaces the clock, which by default is this machine's with an epoch that begins now.
  void use_clock(std::function<Instant()> clock);
  /// Moves the default clock forward, and with it every timer.
  void skip(Duration span);

 private:
  template <class T>
  static Task<> finish(Task<T> task, detail::Outcome<T>& outcome, bool& is_done) {
    try {
      if constexpr (std::is_void_v<T>) {
        co_await task;
      } else {
        outcome.value.emplace(co_await task);
      }
    } catch (...) {
      outcome.error = std::current_exception();
    }
    is_done = true;
  }

  void run_one();

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

[[nodiscard]] Duration wall_clock();

}  // namespace opledger
