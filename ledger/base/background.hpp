#pragma once

#include "base/effort.hpp"
#include "base/loop.hpp"

namespace opledger {

/// Runs `work` on another thread, and gives its result or rethrows what it threw.
template <class T, class Work>
Future<T> compute_in_background(Loop& loop, Work work,
                                void (Loop::*hand_over)(Loop::Work, Loop::Work) = &Loop::offload) {
  const Promise<T> promise;
  const auto outcome = std::make_shared<detail::Outcome<T>>();
  (loop.*hand_over)(
      [outcome, work = std::move(work)] {
        try {
          outcome->value = work();
        } catch (...) {
          outcome->error = std::current_exception();
        }
      },
      [promise, outcome] { outcome->error ? promise.fail(outcome->error) : promise.set(std::move(*outcome->value)); });
  return promise.future();
}

/// Runs `work`, whose time grows with `bytes`: here if they are few, and else away from the deciding thread.
/// It may refer to the awaiting coroutine's own values, and to what never changes.
template <class Work>
Future<std::invoke_result_t<Work>> compute_by_size(Loop& loop, std::size_t bytes, const Work& work) {
  using T = std::invoke_result_t<Work>;
  return bytes < light_bytes_max ? Future<T>(work()) : compute_in_background<T>(loop, work, &Loop::compute);
}

}  // namespace opledger
