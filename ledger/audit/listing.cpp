#include "audit/listing.hpp"

#include <algorithm>
#include <deque>

#include "audit/history.hpp"
#include "record/due.hpp"
#include "rules/doubt.hpp"
#include "rules/holds.hpp"
#include "rules/lists.hpp"
#include "tool/money.hpp"

namespace opledger {
namespace {

constexpr std::int64_t latest_us = std::int64_t{1} << 55;
// For each end of an operation's history.
constexpr std::size_t events_shown_max = 1000;

std::int64_t microseconds(Duration wall) { return std::clamp<std::int64_t>(wall.count(), 0, latest_us / 1000) * 1000; }

std::string cursor_of(const Operation& op) { return concat(op.opened_us, '.', op.id); }

Listed read_cursor(std::string_view cursor) {
  const auto dot = cursor.find('.');
  const auto opened_us = parse_integer(cursor.substr(0, dot));
  if (!opened_us || *opened_us < 0 || !ref_of(cursor.substr(dot + 1)))
    throw Error(Code::bad_request, "cursor is not the next_cursor of an earlier page.");
  return {*opened_us, std::string(cursor.substr(dot + 1))};
}

Json describe_hold(const Operation& op) {
  if (!op.hold) return nullptr;
  Json hold = Json::object({{"state", name_of(op.hold->state)}});
  hold.add("lapses_at", lapses_at(op));
  if (!op.hold->confirms.empty()) hold.add("confirms", Json::strings(op.hold->confirms));
  return hold;
}

// Takes events from the front of `positions`, up to a page's worth.
Task<Json::Array> take_events(Store& store, std::deque<std::int64_t>& positions) {
  Json::Array events;
  for (std::size_t bytes = 0; !positions.empty() && events.size() < events_shown_max && bytes < page_bytes_max;
       positions.pop_front()) {
    const Record line = co_await store.get(keys::at(keys::event, positions.front()));
    if (line) events.push_back(describe_event(positions.front(), line.value));
    bytes += line.value.size();
  }
  co_return events;
}

}  // namespace

Listing::Listing(Engine& engine, const Caller& caller, Filter filter)
    : engine_(engine), caller_(caller), filter_(std::move(filter)) {
  if (!filter_.tenant.empty() || (caller.tenants && caller.tenants->size() == 1))
    filter_.tenant = caller.tenant_for({.tenant = filter_.tenant});
  if (!filter_.outstanding.empty() && outstanding_named(filter_.outstanding) == Outstanding::nothing)
    throw Error(Code::bad_request,
                "outstanding must be held, undoing, undo_failed, waiting_for_caller or watched_doubt.");
  before_ = {filter_.until ? microseconds(*filter_.until) : latest_us, ""};
  if (!filter_.cursor.empty()) before_ = std::min(before_, read_cursor(filter_.cursor));

  // The index that is likely to hold the fewest operations leads.
  std::string leader;
  const auto consider = [&](std::string_view name, std::string_view value, bool is_in_record) {
    if (value.empty()) return;
    std::string term = term_prefix(engine.names(), name, value);
    if (leader.empty()) {
      leader = std::move(term);
    } else if (!is_in_record) {
      other_terms_.push_back(std::move(term));
    }
  };
  consider("outcome_id", filter_.outcome_id, true);
  consider("request", filter_.request, false);
  consider("resource", filter_.resource, true);
  consider("call_id", filter_.call_id, false);
  consider("actor", filter_.actor, false);
  if (filter_.watched) consider("watched", "all", true);
  if (leader.empty() && ((filter_.status && !is_settled(*filter_.status)) || !filter_.outstanding.empty())) return;
  if (filter_.status && filter_.status != Status::succeeded) consider("status", name_of(*filter_.status), true);
  consider("tenant", filter_.tenant, true);
  // The index has each operation under the name that its tool had then.
  if (!engine.catalog().was_renamed(filter_.tool)) consider("tool", filter_.tool, true);
  if (filter_.status) consider("status", name_of(*filter_.status), true);
  consider("all", "all", true);
  rows_.emplace(engine.store(), Range{.from = group_prefix(leader, microseconds(filter_.since.value_or(0ms))),
                                      .to = group_prefix(leader, before_.opened_us) + '~',
                                      .descending = true,
                                      .limit = 16});
}

Task<bool> Listing::read_group() {
  if (!rows_) {
    if (std::exchange(has_read_unsettled_, true)) co_return false;
    co_await read_unsettled();
    co_return true;
  }
  std::string group;
  for (;;) {
    if (!read_ahead_) {
      const Row* row = co_await rows_->next();
      if (row == nullptr) break;
      read_ahead_ = *row;
    }
    if (group.empty()) group = group_of(read_ahead_->key);
    if (group != group_of(read_ahead_->key)) break;
    for (auto& posting : read_postings(*read_ahead_)) group_.insert(std::move(posting));
    read_ahead_.reset();
  }
  co_return !group.empty();
}

Task<> Listing::read_unsettled() {
  Range all = Range::with_prefix({keys::due});
  all.limit = 4096;
  Rows rows(engine_.store(), all);
  while (const Row* row = co_await rows.next()) {
    DueEntry entry = decode_due(row->key, row->value);
    const bool is_wanted = filter_.outstanding.empty() ? entry.status == filter_.status
                                                       : name_of(entry.outstanding) == filter_.outstanding;
    if (is_wanted && caller_.covers(entry.tenant)) group_.insert({entry.opened_us, std::move(entry.operation_id)});
  }
}

Task<bool> Listing::matches(const Operation& op) {
  const auto differs = [](const std::string& wanted, const std::string& actual) {
    return !wanted.empty() && wanted != actual;
  };
  if (!caller_.covers(op.tenant) || differs(filter_.tenant, op.tenant) ||
      (!filter_.tool.empty() && !engine_.catalog().is_same_tool(op.tool, filter_.tool, op.tenant)) ||
      differs(filter_.resource, op.resource) || differs(filter_.outcome_id, op.outcome_id) ||
      (filter_.status && filter_.status != op.status) || (filter_.watched && !op.is_watched()) ||
      (!filter_.outstanding.empty() && filter_.outstanding != name_of(op.outstanding()))) {
    co_return false;
  }
  for (const auto& term : other_terms_) {
    Rows rows(engine_.store(), Range::with_prefix(group_prefix(term, op.opened_us)));
    bool is_posted = false;
    while (const Row* row = co_await rows.next()) is_posted = is_posted || contains(row->value, op.id);
    if (!is_posted) co_return false;
  }
  co_return true;
}

Task<std::optional<Operation>> Listing::next() {
  for (bool more = true; more;) {
    if (group_.empty()) {
      more = co_await read_group();
      continue;
    }
    const Listed listed = std::move(group_.extract(std::prev(group_.end())).value());
    if (listed >= before_ || listed.opened_us < microseconds(filter_.since.value_or(0ms))) continue;
    auto op = co_await read_operation(engine_.store(), listed.operation_id);
    if (!op) continue;
    const bool is_wanted = co_await matches(*op);
    if (is_wanted) co_return op;
  }
  co_return std::nullopt;
}

Json describe_undo(const Operation& op) {
  if (!op.undo) return nullptr;
  Json undo = Json::object({{"state", name_of(op.undo->state)}});
  undo.add("reason", op.undo->reason);
  undo.add("operation_id", op.undone_by.empty() ? op.undo_id : op.undone_by);
  return undo;
}

Json describe_operation(const Engine& engine, const Operation& op) {
  const auto tool = engine.catalog().tool_of(op);
  Json json = Json::object({{"operation_id", op.id},
                            {"status", name_of(op.status)},
                            {"tool", op.tool},
                            {"tenant", op.tenant},
                            {"created_at", format_time(op.opened_at())},
                            {"updated_at", format_time(op.updated_at)},
                            {"attempts", op.attempts},
                            {"replays", op.replays},
                            {"key", engine.names().key(op.id, op.generation)}});
  json.add("arguments", op.arguments);
  json.add("actor", op.actor);
  json.add("request", op.request);
  json.add("labels", op.labels);
  json.add("resource", op.resource);
  if (!op.amount.empty()) json.add("amount", Json::number(op.amount));
  json.add("currency", op.currency);
  json.add("amount_text", amount_text(op, *tool));
  json.add("facts", op.facts);
  json.add("opened_by", op.opened_by);
  json.add("outcome_id", op.outcome_id);
  json.add("result", op.result);
  json.add("repeat_of", op.repeat_of);
  json.add("undone_by", op.undone_by);
  json.add("undo_of", op.undo_of);
  json.add("undo", describe_undo(op));
  json.add("confirms", op.confirms);
  json.add("hold", describe_hold(op));
  json.add("list", describe_list(op, *tool));
  json.add("outstanding", name_of(op.outstanding()));
  json.add("would", op.would);
  json.add("note", op.note);
  if (op.is_held) json.add("paused", true);
  if (op.erased) json.add("erased", true);
  if (op.status == Status::failed) json.add("error", Json::object({{"code", op.error_code}, {"message", op.message}}));
  const auto wall_in = [&](Duration span) { return format_time(op.age.read_at.wall + span); };
  if (op.next_step) json.add("next_step_at", wall_in(*op.next_step - op.age.likely));
  const bool waits = op.status == Status::awaiting_approval;
  const std::int64_t approvers =
      waits ? approvers_needed(op, *tool) : std::max(op.approvers, std::ssize(op.approved_by));
  if (approvers > 1 || (waits && op.next_step)) {
    Json approval = Json::object({{"approvers", approvers}, {"approved_by", Json::strings(op.approved_by)}});
    if (waits && op.next_step) approval.add("expires_at", json["next_step_at"]);
    json.add("approval", std::move(approval));
  }
  if (op.doubt) {
    Json doubt =
        Json::object({{"since", wall_in(op.doubt->since - op.age.likely)}, {"after_restore", op.doubt->guarded}});
    if (const auto quiet = quiet_time({.op = op, .provider = tool->provider}))
      doubt.add("quiet_at", wall_in(*quiet - op.age.least));
    doubt.add("reason", op.message);
    json.add("doubt", std::move(doubt));
  }
  return json;
}

Task<Json> list_operations(Engine& engine, const Caller& caller, Filter filter) {
  if (filter.limit < 1 || filter.limit > 1000) throw Error(Code::bad_request, "limit must be from 1 to 1000.");
  Listing listing(engine, caller, filter);
  Sealer sealer(engine);
  co_await sealer.catch_up();
  Json operations = Json::array();
  Json next_cursor;
  std::string last;
  std::size_t bytes = 0;
  for (auto op = co_await listing.next(); op; op = co_await listing.next()) {
    if (std::ssize(operations.items()) == filter.limit || bytes > 8 * page_bytes_max) {
      next_cursor = last;
      break;
    }
    operations.push(describe_operation(engine, *op));
    bytes += op->arguments.size_in_bytes() + op->result.size_in_bytes() + op->facts.size_in_bytes();
    last = cursor_of(*op);
  }
  Json page;
  page.set("operations", std::move(operations));
  page.set("next_cursor", std::move(next_cursor));
  co_return page;
}

Task<Json> show_operation(Engine& engine, const Caller& caller, std::string operation_id, std::string cursor) {
  const auto after = cursor.empty() ? 0 : parse_integer(cursor);
  if (!after) throw Error(Code::bad_request, "cursor is not the next_cursor of an earlier page.");
  Sealer sealer(engine);
  co_await sealer.catch_up();
  const Operation op = co_await read_visible(engine.store(), caller, operation_id);
  const std::vector<std::int64_t> all = co_await positions_of(engine.store(), op.id);
  std::deque<std::int64_t> positions(std::upper_bound(all.begin(), all.end(), *after), all.end());
  Json json = describe_operation(engine, op);
  if (!op.undoes.empty()) {
    const Record undone = co_await engine.store().get(op.undoes);
    json.add("undoes", undone.value);
  }
  Json::Array events = co_await take_events(engine.store(), positions);
  const std::int64_t next = positions.empty() ? 0 : positions.front();
  if (cursor.empty()) {
    std::reverse(positions.begin(), positions.end());
    const Json::Array last = co_await take_events(engine.store(), positions);
    events.insert(events.end(), last.rbegin(), last.rend());
  }
  if (!positions.empty()) {
    json.add("events_left_out", positions.size());
    json.add("next_cursor", std::to_string(next - 1));
  }
  json.add("events", std::move(events));
  co_return json;
}

}  // namespace opledger
