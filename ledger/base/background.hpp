#pragma once

#include "base/loop.hpp"

namespace opledger {

/// Runs `work` on another thread, and gives its result or rethrows what it threw.
template <class T, class Work>
Future<T> compute_in_background(Loop& loop, Work work) {
  const Promise<T> promise;
  const auto outcome = std::make_shared<detail::Outcome<T>>();
  loop.offload(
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

}  // namespace opledger
