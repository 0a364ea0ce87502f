#include "base/loop.hpp"

#include "base/log.hpp"
#include "base/text.hpp"

namespace opledger {

void detail::log_escaped_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    log::error(concat("A piece of work failed: ", excerpt(error.what())));
  } catch (...) {
    log::error("A piece of work failed.");
  }
}

Future<> Loop::sleep(Duration delay) {
  const Promise<> promise;
  after(delay, [promise] { promise.set(); });
  return promise.future();
}

Future<> Loop::yield() {
  const Promise<> promise;
  post([promise] { promise.set(); });
  return promise.future();
}

std::string Loop::random_hex() {
  const std::string high = fixed_hex(random(), 16);
  return concat(high, fixed_hex(random(), 16));
}

void Signal::notify() {
  if (!std::exchange(noticed_, true) && waiter_) loop_.post([waiter = *waiter_] { waiter.set(); });
}

Task<bool> Signal::wait(Duration limit) {
  if (!noticed_ && limit > 0ms) {
    const Promise<> waiter = waiter_.emplace();
    const Timer timer(loop_, limit, [waiter] { waiter.set(); });
    co_await waiter.future();
    waiter_.reset();
  }
  co_return std::exchange(noticed_, false);
}

}  // namespace opledger
