#include "upkeep.hpp"

#include <algorithm>

#include "audit/erasure.hpp"
#include "audit/sealer.hpp"
#include "base/log.hpp"
#include "engine/marks.hpp"

namespace opledger {
namespace {

// Long enough for one seal to cover many events, and short enough that its work does not hold up calls.
constexpr Duration seal_delay = 40ms;

constexpr Duration prune_interval = 6h;

}  // namespace

Upkeep::Upkeep(Engine& engine, std::shared_ptr<Executor> notify, std::optional<Duration> retention)
    : engine_(engine), events_(engine.loop) {
  if (notify) notifier_.emplace(engine, std::move(notify));
  scope_.spawn(keep_sealing());
  scope_.spawn(keep_dropping_marks());
  if (retention) scope_.spawn(keep_pruning(*retention));
}

Task<> Upkeep::keep_sealing() {
  for (Sealer sealer(engine_);;) {
    co_await engine_.loop.sleep(seal_delay);
    try {
      co_await sealer.seal_durable();
    } catch (const Error& error) {
      if (engine_.store.fault().empty()) log::error(concat("The history could not be sealed. ", error.what()));
    }
    co_await events_.wait(1min);
  }
}

Task<> Upkeep::keep_dropping_marks() {
  for (Duration pause = 1min;; pause = 1h) {
    co_await engine_.loop.sleep(pause);
    try {
      co_await drop_old_marks(engine_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the store logs its own faults.
    }
  }
}

Task<> Upkeep::keep_pruning(Duration retention) {
  const Caller ledger{.token = "retention"};
  for (;;) {
    co_await engine_.loop.sleep(std::clamp<Duration>(retention / 4, 500ms, 1min));
    try {
      co_await prune(engine_, ledger, retention);
    } catch (const Error& error) {
      log::error(concat("Old payloads could not be dropped. ", error.what()));
    }
    co_await engine_.loop.sleep(std::min(retention / 4, prune_interval));
  }
}

}  // namespace opledger
