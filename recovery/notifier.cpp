#include "notifier.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr Duration timeout = 20s, first_delay = 500ms, delay_max = 10min;
// Notices go one at a time, to keep their order. One that takes longer than this is left to finish beside the next.
constexpr Duration slow_delivery = 250ms;
// A receiver that is down must not be flooded with retries.
constexpr Duration pause_after_failure = 100ms;

// New notices are under the time that they were posted, and retries after them all, under the time that they are due.
std::string retry_key(Duration wall, std::string_view id) {
  return keys::of(keys::notice, concat('r', fixed_hex(wall.count(), 12), id));
}

// Chat services read <!channel> and @everyone as commands.
std::string inert(const std::string& text) {
  std::string out;
  for (const char c : printable(text)) out += c == '<' ? "‹" : c == '>' ? "›" : c == '@' ? "＠" : std::string(1, c);
  return out;
}

std::string sentence_for(const Json& notice) {
  const std::string amount =
      notice["amount"].is_null() ? ""
      : !notice["amount_text"].is_null()
          ? " of " + notice["amount_text"].text()
          : concat(" of ", notice["amount"].text(), notice["currency"].is_null() ? "" : " ", notice["currency"].text());
  std::string subject = concat(notice["tool"].string(), amount, " (", notice["operation_id"].string(), ")");
  if (const Json& list = notice["list"]; list["size"].integer() > 1) {
    const std::string total = list[list["amount_text"].is_null() ? "amount" : "amount_text"].text();
    append(subject, ", with its list of ", list["size"].text(), total.empty() ? "" : " for ", total, ',');
  }
  if (notice["kind"].is("approval_wanted")) return subject + " awaits approval.";
  if (notice["kind"].is("denied")) return subject + " was not approved.";
  if (notice["kind"].is("needs_review")) return subject + " may or may not have happened, and needs review.";
  if (notice["kind"].is("late_outcome"))
    return concat(subject, " is now ", notice["status"].string(), ", after its caller had left.");
  return concat(subject, " raised an alert: ", notice["reason"].string());
}

}  // namespace

Notifier::Notifier(Engine& engine, std::shared_ptr<Executor> receiver, const std::string& console_url)
    : engine_(engine), console_url_(console_url), posted_(engine.loop()), failed_(engine.loop()) {
  deliver_to(std::move(receiver));
  scope_.spawn(keep_delivering_new());
  scope_.spawn(keep_retrying());
}

Notifier::~Notifier() { engine_.hooks().on_notice = nullptr; }

void Notifier::deliver_to(std::shared_ptr<Executor> receiver) {
  receiver_ = std::move(receiver);
  engine_.hooks().on_notice = nullptr;
  if (!receiver_) return;
  engine_.hooks().on_notice = [this] {
    has_new_ = true;
    posted_.notify();
  };
}

Task<> Notifier::keep_delivering_new() {
  const Range fresh{.from = {keys::notice}, .to = retry_key(0ms, "")};
  for (;;) {
    Duration pause = engine_.store().is_shared() ? 5s : 1h;
    try {
      co_await deliver_all(fresh, false);
    } catch (const Error&) {
      pause = first_delay;
    }
    has_new_ = co_await posted_.wait(0ms);
    if (!has_new_) co_await posted_.wait(pause);
  }
}

Task<> Notifier::keep_retrying() {
  // A start is a reason to try all of them again: the receiver's address may have been mended.
  Range due{.from = retry_key(0ms, ""), .to = retry_key(engine_.loop().now().wall + delay_max, "z")};
  const Range soonest{.from = due.from, .to = {keys::notice + 1}, .limit = 1};
  for (;; due.to = retry_key(engine_.loop().now().wall, "z")) {
    Duration pause = first_delay;
    try {
      co_await deliver_all(due, true);
      const Page next = co_await engine_.store().scan(soonest);
      const Duration at(next.rows.empty() ? INT64_MAX : parse_integer(next.rows[0].key.substr(2, 12), 16).value_or(0));
      pause = std::clamp<Duration>(at - engine_.loop().now().wall, first_delay,
                                   engine_.store().is_shared() ? 5s : delay_max);
    } catch (const Error&) {
      pause = first_delay;
    }
    co_await failed_.wait(pause);
  }
}

Task<> Notifier::deliver_all(Range range, bool are_retries) {
  Rows rows(engine_.store(), std::move(range));
  while (const Row* row = co_await rows.next()) {
    if (!delivering_.insert(row->key).second) continue;
    const auto ended = std::make_shared<Signal>(engine_.loop());
    scope_.spawn(deliver(row->key, ended, are_retries));
    co_await ended->wait(slow_delivery);
  }
}

Task<> Notifier::deliver(std::string key, std::shared_ptr<Signal> ended, bool is_retry) {
  bool has_failed = false, is_recorded = true;
  try {
    const Record record = co_await engine_.store().get(key);
    Json notice = record ? parse_stored(record.value) : Json();
    bool is_ours = record && !(notice["leased_until"].integer() > engine_.loop().now().wall.count());
    if (is_ours && engine_.store().is_shared()) {
      // A lease, so that nodes do not all deliver it.
      notice.set("leased_until", (engine_.loop().now().wall + timeout).count());
      Transaction lease{.expected = {{key, record.version}}, .writes = {{key, notice.dump()}}};
      is_ours = co_await commit_or_conflict(engine_.store(), std::move(lease));
    }
    if (is_ours) {
      const std::int64_t failures = notice["failures"].integer().value_or(0);
      for (const std::string_view name : {"leased_until", "failures"}) notice.erase(name);
      has_failed = !co_await send(notice);
      Transaction transaction{.writes = {{key, std::nullopt}}};
      if (has_failed) {
        const Duration delay = std::min(first_delay * (1 << std::min<std::int64_t>(failures, 20)), delay_max);
        notice.set("failures", failures + 1);
        transaction.writes.push_back(
            {retry_key(engine_.loop().now().wall + delay, notice["id"].string()), notice.dump()});
      }
      co_await commit_or_conflict(engine_.store(), std::move(transaction));
    }
  } catch (const Error&) {
    is_recorded = false;
  }
  delivering_.erase(key);
  if (!is_recorded || (has_failed && is_retry)) co_await engine_.loop().sleep(pause_after_failure);
  if (!is_recorded) posted_.notify();
  if (has_failed) failed_.notify();
  ended->notify();
}

Task<bool> Notifier::send(Json notice) {
  // These come from a model's arguments or a provider's reply.
  for (const std::string_view name : {"currency", "amount_text", "reason"}) {
    if (Json* text = notice.find(name)) *text = inert(text->text());
  }
  notice.set("text", sentence_for(notice));
  // Read only now, so that a notice that waits holds nothing that erasure would miss.
  if (const auto op = co_await read_operation(engine_.store(), notice["operation_id"].string())) {
    notice.add("actor", op->actor);
    notice.add("request", op->request);
    notice.add("resource", op->resource);
    notice.add("note", op->note);
  }
  if (!console_url_.empty())
    notice.add("link", concat(console_url_, "/#/operations/", notice["operation_id"].string()));
  const std::string tenant = notice["tenant"].string();
  Job job{.bindings = {.arguments = notice,
                       .context = {.tenant = tenant},
                       .operation_id = notice["operation_id"].string(),
                       .key = notice["id"].string(),
                       .tenant_values = engine_.tenant_values(tenant)},
          .deadline = engine_.loop().now().steady + timeout};
  const std::shared_ptr<Executor> receiver = receiver_;
  if (!receiver) co_return false;
  const Verdict verdict = co_await receiver->run(std::move(job));
  const bool is_delivered = verdict.kind == Verdict::Kind::succeeded;
  if (!is_delivered)
    log::warn(concat(notice["operation_id"].string(), " notice not delivered; it will be tried again"));
  co_return is_delivered;
}

Task<Json> describe_notices(Engine& engine, const Caller& caller) {
  Range all = Range::with_prefix({keys::notice});
  all.limit = 2048;
  Rows rows(engine.store(), all);
  const Duration now = engine.loop().now().wall;
  std::int64_t waiting = 0;
  Duration oldest = now;
  while (const Row* row = co_await rows.next()) {
    const Json notice = parse_stored(row->value);
    if (!caller.covers(notice["tenant"].string())) continue;
    ++waiting;
    oldest = std::min(oldest, parse_time(notice["at"].string()).value_or(now));
  }
  co_return Json::object({{"waiting", waiting}, {"oldest_seconds", (now - oldest) / 1s}});
}

}  // namespace opledger
