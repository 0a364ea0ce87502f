#include "library/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <unordered_map>

#include "base/log.hpp"
#include "base/text.hpp"

namespace opledger {

namespace {

bool is_routine_event(const Event& event) {
  switch (event.type) {
    case EventType::call:
    case EventType::attempt:
    case EventType::replay:
    case EventType::refusal:
    case EventType::declaration: return true;
    case EventType::hold:
    case EventType::undo:
    case EventType::facts:
    case EventType::lookup:
    case EventType::poll: return !event.was;
    case EventType::verdict:
    case EventType::ruling:
    case EventType::decision:
    case EventType::alert:
    case EventType::admin: break;
  }
  return false;
}

}  // namespace

struct Metrics::Parts {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& events = prometheus::BuildCounter()
                                                        .Name("opledger_events_total")
                                                        .Help("Events, by the state that they left the operation in.")
                                                        .Register(registry);
  prometheus::Histogram& settling =
      prometheus::BuildHistogram()
          .Name("opledger_settle_seconds")
          .Help("From opening to a settled state.")
          .Register(registry)
          .Add({}, prometheus::Histogram::BucketBoundaries{0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600, 3600, 86400});
  std::unordered_map<std::string, prometheus::Counter*> counters;
};

Metrics::Metrics(Loop& loop) : loop_(loop), parts_(std::make_unique<Parts>()) {}
Metrics::~Metrics() { log::flush(); }

void Metrics::observe(const Operation& operation, const Event& event) {
  auto& counter = parts_->counters[concat(name_of(event.type), static_cast<int>(event.status), ' ', operation.tool)];
  if (counter == nullptr) {
    counter = &parts_->events.Add({{"tool", operation.tool},
                                   {"type", std::string(name_of(event.type))},
                                   {"status", std::string(name_of(event.status))}});
  }
  counter->Increment();
  if (event.was && !is_settled(*event.was) && is_settled(event.status))
    parts_->settling.Observe(std::chrono::duration<double>(operation.age.likely).count());
  log_event(operation, event);
}

void Metrics::log_event(const Operation& op, const Event& event) {
  const bool is_routine = is_routine_event(event);
  if (is_routine && !log::debug_enabled()) return;
  const std::string line =
      concat(op.id.empty() ? "-" : op.id, ' ', op.tool, ' ', name_of(event.type), ": ", name_of(event.status));
  if (event.type == EventType::alert) return log::error(concat(line, ", ", event.data["kind"].string()));
  if (event.was && event.status == Status::needs_review)
    return log::warn(concat(line, "; see `opledger show ", op.id, '`'));
  if (is_routine) return log::debug(line);
  log::hold_info(line);
  if (std::exchange(*flush_is_posted_, true)) return;
  loop_.post([is_posted = flush_is_posted_] {
    *is_posted = false;
    log::flush();
  });
}

std::string Metrics::render(const Json& status) {
  // Made afresh, so that what is not known now has no value and not an old one.
  prometheus::Registry gauges;
  const auto set = [&](const std::string& name, const std::string& help, const Json& value,
                       const prometheus::Labels& labels = {}) {
    if (value.is_null()) return;
    const auto number = static_cast<double>(value.is_true() ? 1 : value.integer().value_or(0));
    prometheus::BuildGauge().Name("opledger_" + name).Help(help).Register(gauges).Add(labels).Set(number);
  };
  for (const auto& [state, count] : status["unsettled"].members())
    set("unsettled_operations", "Operations that are not settled.", count, {{"status", state}});
  for (const auto& [kind, count] : status["outstanding"].members())
    set("outstanding_operations",
        "Open holds, writes that are to be undone or wait for their callers, and watched doubts.", count,
        {{"kind", kind}});
  if (!status["unsettled"].is_null()) {
    set("oldest_doubt_seconds", "The age of the oldest doubt.",
        status["oldest_doubt"]["age_seconds"].integer().value_or(0));
    set("guard_on", "1 while the guard after a restore is on.", status["guard"]["on"]);
  }
  const std::string paused = "1 for each pause in force. An empty tool or tenant means all.";
  if (status["paused"].is_null()) set("paused", paused, 0, {{"tool", ""}, {"tenant", ""}});
  for (const auto& pause : status["paused"].items())
    set("paused", paused, 1, {{"tool", pause["tool"].string()}, {"tenant", pause["tenant"].string()}});
  set("notices_waiting", "Notices that are not yet delivered.", status["notices"]["waiting"]);
  set("oldest_notice_seconds", "The age of the oldest of those.", status["notices"]["oldest_seconds"]);
  set("store_healthy", "0 while the store cannot be written.", status["store"]["healthy"]);
  set("jobs_in_flight", "Sends, lookups and polls that run on this node.", status["in_flight"]);
  set("jobs_waiting", "Operations that wait for room at a provider.", status["waiting"]);
  const prometheus::TextSerializer text;
  return text.Serialize(parts_->registry.Collect()) + text.Serialize(gauges.Collect());
}

}  // namespace opledger
