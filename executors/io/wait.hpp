#pragma once

#include "io/io_loop.hpp"

namespace opledger {

template <class T>
Task<T> as_task(Future<T> future) {
  co_return co_await future;
}

/// Runs the loop on the calling thread until `future` is ready.
template <class T>
T wait(IoLoop& loop, Future<T> future) {
  return loop.run_until_done(as_task(std::move(future)));
}

}  // namespace opledger
