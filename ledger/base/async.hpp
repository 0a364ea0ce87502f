#pragma once

// Coroutines for one thread. g++ 12 destroys lambdas and braced temporaries twice when they appear inside a
// `co_await` expression, so callers name such values first.

#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <unordered_set>
#include <utility>
#include <variant>

namespace opledger {

namespace detail {

template <class T>
struct Outcome {
  std::optional<T> value;
  std::exception_ptr error;

  void return_value(T result) { value.emplace(std::move(result)); }
  T take() {
    if (error) std::rethrow_exception(error);
    return std::move(*value);
  }
};

template <>
struct Outcome<void> {
  std::exception_ptr error;

  void return_void() {}
  void take() const {
    if (error) std::rethrow_exception(error);
  }
};

/// Logs the exception that is being handled.
void log_escaped_exception() noexcept;

}  // namespace detail

/// A coroutine that starts when it is awaited.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::Outcome<T> {
    struct Finish : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) const noexcept {
        return self.promise().waiter;
      }
    };

    std::coroutine_handle<> waiter = std::noop_coroutine();

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void unhandled_exception() { this->error = std::current_exception(); }
  };

  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
  ~Task() {
    if (frame_) frame_.destroy();
  }

  // Running it here keeps the stack flat when a loop awaits many tasks that never suspend.
  bool await_ready() {
    frame_.resume();
    return frame_.done();
  }
  void await_suspend(std::coroutine_handle<> waiter) { frame_.promise().waiter = waiter; }
  T await_resume() { return frame_.promise().take(); }

 private:
  explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

  std::coroutine_handle<promise_type> frame_;
};

template <class T>
class Future;

/// The sending end of a Future. Only the first `set` or `fail` counts, and it resumes the waiter at once.
template <class T = std::monostate>
class Promise {
 public:
  [[nodiscard]] Future<T> future() const { return Future<T>(state_); }
  [[nodiscard]] bool is_set() const { return state_->value || state_->error; }
  void set(T value = {}) const {
    if (is_set()) return;
    state_->value.emplace(std::move(value));
    wake();
  }
  void fail(const std::exception_ptr& error) const {
    if (is_set()) return;
    state_->error = error;
    wake();
  }

 private:
  friend class Future<T>;
  struct State : detail::Outcome<T> {
    std::coroutine_handle<> waiter;
  };

  void wake() const {
    if (const auto waiter = std::exchange(state_->waiter, {})) waiter.resume();
  }

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

/// A value that work already under way will give.
template <class T = std::monostate>
class [[nodiscard]] Future {
 public:
  explicit Future(T ready) : ready_(std::move(ready)) {}
  Future(Future&&) noexcept = default;
  ~Future() {
    if (state_) state_->waiter = {};
  }

  [[nodiscard]] bool await_ready() const { return !state_ || state_->value || state_->error; }
  void await_suspend(std::coroutine_handle<> waiter) { state_->waiter = waiter; }
  T await_resume() { return state_ ? state_->take() : std::move(*ready_); }

 private:
  friend class Promise<T>;
  explicit Future(std::shared_ptr<typename Promise<T>::State> state) : state_(std::move(state)) {}

  std::optional<T> ready_;
  std::shared_ptr<typename Promise<T>::State> state_;
};

/// Owns tasks that nobody awaits. Destroying it abandons them where they stand, as a crash would.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { abandon(); }

  /// An exception that leaves the task ends only that task, and is logged.
  void spawn(Task<> task) { run(*this, std::move(task)); }

  /// Starts a task now, to be awaited later.
  template <class T>
  Future<T> start(Task<T> task) {
    const Promise<T> promise;
    spawn(fulfil(promise, std::move(task)));
    return promise.future();
  }

  void abandon() {
    while (!frames_.empty()) std::coroutine_handle<>::from_address(*frames_.begin()).destroy();
  }

 private:
  struct Detached {
    struct promise_type {
      promise_type(Scope& owner, Task<>& /*task*/) : scope(owner) { scope.frames_.insert(address()); }
      ~promise_type() { scope.frames_.erase(address()); }
      void* address() { return std::coroutine_handle<promise_type>::from_promise(*this).address(); }
      Detached get_return_object() { return {}; }
      std::suspend_never initial_suspend() noexcept { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() { detail::log_escaped_exception(); }

      Scope& scope;
    };
  };

  static Detached run(Scope& /*owner*/, Task<> task) { co_await task; }

  template <class T>
  static Task<> fulfil(Promise<T> promise, Task<T> task) {
    detail::Outcome<T> outcome;
    try {
      outcome.value.emplace(co_await task);
    } catch (...) {
      outcome.error = std::current_exception();
    }
    if (outcome.value) {
      promise.set(std::move(*outcome.value));
    } else {
      promise.fail(outcome.error);
    }
  }

  std::unordered_set<void*> frames_;
};

}  // namespace opledger
