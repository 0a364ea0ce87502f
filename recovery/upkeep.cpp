#include "upkeep.hpp"

#include <algorithm>

#include "audit/erasure.hpp"
#include "audit/sealer.hpp"
#include "base/log.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

// Long enough for one seal to cover many events, and short enough that its work does not hold up calls.
constexpr Duration seal_delay = 40ms;
constexpr Duration notify_timeout = 20s, notify_delay_max = 10min;
constexpr Duration prune_interval = 6h;

std::string sentence_for(const Json& notice) {
  const std::string amount =
      notice["amount"].is_null()
          ? ""
          : concat(" of ", notice["amount"].text(), notice["currency"].is_null() ? "" : " ", notice["currency"].text());
  const std::string subject = concat(notice["tool"].string(), amount, " (", notice["operation_id"].string(), ")");
  if (notice["kind"].is("approval_wanted")) return subject + " awaits approval.";
  if (notice["kind"].is("needs_review")) return subject + " may or may not have happened, and needs review.";
  if (notice["kind"].is("late_outcome"))
    return concat(subject, " is now ", notice["status"].string(), ", after its caller had left.");
  return concat(subject, " raised an alert: ", notice["reason"].string());
}

}  // namespace

Upkeep::Upkeep(Engine& engine, std::shared_ptr<Executor> notify, std::optional<Duration> retention)
    : engine_(engine), notify_(std::move(notify)), events_(engine.loop), notices_(engine.loop) {
  engine_.keeps_notices = notify_ != nullptr;
  engine_.hooks.on_notice = [this] {
    is_delivering_ = true;
    notices_.notify();
  };
  scope_.spawn(keep_sealing());
  if (notify_) scope_.spawn(keep_notifying());
  if (retention) scope_.spawn(keep_pruning(*retention));
}

Upkeep::~Upkeep() { engine_.hooks.on_notice = EngineHooks().on_notice; }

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

Task<> Upkeep::keep_notifying() {
  for (Duration delay = 0ms;;) {
    bool is_clear = false;
    is_delivering_ = true;
    try {
      is_clear = co_await deliver_due();
    } catch (const Error&) {
      is_clear = false;
    }
    is_delivering_ = false;
    delay = is_clear ? 0ms : std::clamp<Duration>(2 * delay, 500ms, notify_delay_max);
    co_await notices_.wait(!is_clear ? delay : engine_.store.is_shared() ? 5s : 1h);
  }
}

// One that the receiver keeps refusing must not hold up the rest, and a receiver that is down must not be flooded.
Task<bool> Upkeep::deliver_due() {
  Rows rows(engine_.store, Range::with_prefix({keys::notice}));
  int failures = 0;
  while (const Row* row = co_await rows.next()) {
    const bool delivered = co_await deliver(row->key);
    if (!delivered && ++failures >= 10) break;
  }
  co_return failures == 0;
}

Task<bool> Upkeep::deliver(std::string key) {
  const Record record = co_await engine_.store.get(key);
  if (!record) co_return true;
  Json notice = parse_stored(record.value);
  if (engine_.store.is_shared()) {
    // A lease, so that nodes do not all deliver it.
    if (notice["leased_until"].integer() > engine_.loop.now().wall.count()) co_return false;
    notice.set("leased_until", (engine_.loop.now().wall + notify_timeout).count());
    Transaction lease{.expected = {{key, record.version}}, .writes = {{key, notice.dump()}}};
    const bool is_ours = co_await commit_or_conflict(engine_.store, std::move(lease));
    if (!is_ours) co_return true;
  }
  notice.erase("leased_until");
  notice.set("text", sentence_for(notice));
  const std::string tenant = notice["tenant"].string();
  Job job{.bindings = {.arguments = notice,
                       .context = {.tenant = tenant},
                       .operation_id = notice["operation_id"].string(),
                       .key = notice["id"].string(),
                       .tenant_values = engine_.tenant_values.find(tenant)},
          .deadline = engine_.loop.now().steady + notify_timeout};
  const Verdict verdict = co_await notify_->run(std::move(job));
  if (verdict.kind != Verdict::Kind::succeeded) {
    log::warn(concat(notice["operation_id"].string(), " notice not delivered; it will be tried again"));
    co_return false;
  }
  Transaction done{.writes = {{key, std::nullopt}}};
  co_return co_await commit_or_conflict(engine_.store, std::move(done));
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
