#include "engine/change.hpp"

#include "base/background.hpp"
#include "engine/consequences.hpp"
#include "json/text.hpp"
#include "record/due.hpp"
#include "rules/sameness.hpp"

namespace opledger {
namespace {

constexpr Duration read_back_delay = 500ms;

Task<std::shared_ptr<const FrozenRequest>> frozen_request(Engine& engine, std::string digest) {
  if (const auto known = engine.requests.find(digest); known != engine.requests.end()) co_return known->second;
  const Record record = co_await engine.store.get(keys::of(keys::frozen, digest));
  // Without it nothing counts as carried, so nothing is resent under a key and no absence is proven.
  const Json stored = record ? parse_stored(record.value) : Json();
  const auto request =
      std::make_shared<const FrozenRequest>(FrozenRequest{digest, stored["request"], Field(stored)["carried"].texts()});
  co_return engine.requests[digest] = request;
}

}  // namespace

Change::~Change() {
  for (const auto& seat : promised_) {
    --seat->promises;
    seat->signal.notify();
  }
}

Task<std::string> Change::read(std::string key) {
  Record record = co_await engine_.store.get(key);
  transaction_.expected.emplace_back(std::move(key), record.version);
  co_return std::move(record.value);
}

void Change::write(std::string key, std::optional<std::string> value) {
  transaction_.writes.push_back({std::move(key), std::move(value)});
}

Task<Change::Entry*> Change::load(std::string key, std::string intent) {
  const bool is_head = key == keys::head(intent);
  const std::string text = co_await read(std::move(key));
  if (text.empty()) co_return nullptr;
  Entry& entry = entries_.emplace_back();
  Operation& op = entry.op = decode_operation(text);
  entry.tool = engine_.tool_of(op);
  entry.request = entry.tool->request;
  if (!op.frozen.empty() && op.frozen != entry.request->digest)
    entry.request = co_await frozen_request(engine_, op.frozen);
  op.age.advance(engine_.loop.now());
  entry.dice = engine_.loop.random();
  entry.place = {std::move(intent), is_head ? std::ssize(op.earlier) : ref_of(op.id).value_or(OperationRef()).index};
  entry.is_head = is_head;
  entry.recorded_status = entry.stored_status = op.status;
  entry.stored_outcome_id = op.outcome_id;
  entry.stored_next_step = op.next_step;
  entry.error_was_told = op.doubt && op.doubt->error_told;
  co_return &entry;
}

Task<Change::Entry*> Change::head(std::string intent) {
  for (auto& entry : entries_) {
    if (entry.is_head && entry.place.intent == intent) co_return &entry;
  }
  co_return co_await load(keys::head(intent), intent);
}

Task<Change::Entry*> Change::at(OperationRef place) {
  const Entry* latest = co_await head(place.intent);
  if (latest == nullptr || place.index > latest->place.index) co_return nullptr;
  for (auto& entry : entries_) {
    if (entry.place.intent == place.intent && entry.place.index == place.index) co_return &entry;
  }
  co_return co_await load(keys::earlier(place), place.intent);
}

Task<Change::Entry*> Change::find(std::string operation_id) {
  const auto place = ref_of(operation_id);
  if (!place) co_return nullptr;
  Entry* entry = co_await at(*place);
  co_return entry != nullptr && entry->op.id == operation_id ? entry : nullptr;
}

std::string Change::sequence(const Entry& head) const {
  std::string letters = head.op.earlier + standing::passed_over;
  for (const auto& entry : entries_) {
    if (entry.place.intent == head.place.intent) letters.at(entry.place.index) = standing_of(entry.op);
  }
  return letters;
}

Change::Entry& Change::open(const std::string& intent, Entry* head, std::shared_ptr<const Tool> tool) {
  // Places that a lost history used are never given out again.
  std::string earlier =
      head == nullptr ? "" : sequence(*head) + std::string(head->op.places_skipped, standing::passed_over);
  if (std::ssize(earlier) >= Names::places_max - 16)
    throw Error(Code::limit_exceeded, "This same write has been opened a million times.");
  if (head != nullptr) {
    head->is_head = false;
    head->is_edited = true;
    head->op.earlier.clear();
  }
  const Instant now = engine_.loop.now();
  Entry& entry = entries_.emplace_back();
  entry.place = {intent, std::ssize(earlier)};
  entry.is_head = entry.is_new = true;
  entry.request = tool->request;
  entry.dice = engine_.loop.random();
  entry.op.id = engine_.names.operation_id(entry.place);
  entry.op.tool = tool->name;
  entry.op.earlier = std::move(earlier);
  if (head != nullptr && head->op.status == Status::denied) entry.op.denials_before = head->op.denials_before + 1;
  entry.op.age.read_at = now;
  // Operations that open within one millisecond keep their order, unless the clock was set back.
  const std::int64_t now_us = now.wall.count() * 1000;
  const bool is_crowded = now_us <= engine_.last_opened_us && engine_.last_opened_us - now_us < 1'000'000;
  entry.op.opened_us = engine_.last_opened_us = is_crowded ? engine_.last_opened_us + 1 : now_us;
  entry.tool = std::move(tool);
  return entry;
}

void Change::promise_to(Waiters::Handle seat) {
  ++seat->promises;
  promised_.push_back(std::move(seat));
}

// A disk that stalls must not keep the loop from reading another attempt's reply.
bool Change::is_alone() const {
  const auto is_small = [](const Write& write) { return !write.value || write.value->size() < light_bytes_max; };
  return engine_.calls.total() == 1 && !entries_.empty() &&
         std::all_of(transaction_.writes.begin(), transaction_.writes.end(), is_small) &&
         engine_.running.size() == engine_.running.count(entries_.back().op.id);
}

void Change::update_sequences() {
  for (auto& entry : entries_) {
    if (!entry.is_head || entry.op.earlier.empty()) continue;
    std::string earlier = sequence(entry);
    earlier.pop_back();
    entry.is_edited = entry.is_edited || earlier != entry.op.earlier;
    entry.op.earlier = std::move(earlier);
  }
}

void Change::write_entry(Entry& entry) {
  Operation& op = entry.op;
  for (auto& event : entry.events) {
    transaction_.events.push_back(chain_event(op, event, entry.wall(), engine_.loop.random_hex()));
  }
  if (op.status != entry.stored_status || op.next_step != entry.stored_next_step) {
    if (std::string due = due_key(op); due != op.due) {
      if (!op.due.empty()) write(op.due, std::nullopt);
      if (!due.empty()) write(due, due_value(op));
      op.due = std::move(due);
    }
  }
  write(entry.is_head ? keys::head(entry.place.intent) : keys::earlier(entry.place), encode(op));
}

void Change::publish(Entry& entry) {
  const Operation& op = entry.op;
  for (const auto& event : entry.events) engine_.hooks.on_event(op, event);
  // An attempt that runs here ends by itself. Any other needs watching.
  const bool ends_by_itself = op.attempt && !op.attempt->by_caller && engine_.running.contains(op.id);
  const bool needs_wake = op.next_step && !ends_by_itself;
  engine_.hooks.schedule(op.id, needs_wake ? std::optional(*op.next_step - op.age.likely) : std::nullopt);
}

Task<CommitResult> Change::commit() {
  if (!engine_.state.fenced_to.empty()) throw Error(Code::store_unavailable, "This ledger has moved to another store.");
  for (auto& entry : entries_) {
    if (entry.must_be_written()) co_await draw_consequences(*this, entry);
  }
  update_sequences();
  for (auto& entry : entries_) {
    if (entry.must_be_written()) write_entry(entry);
  }
  const bool is_shared = engine_.store.is_shared();
  if (state_version_ != engine_.state.version) co_return CommitResult::conflict;
  if (is_shared) transaction_.expected.emplace_back(keys::state, state_version_);

  if (transaction_.pace == Pace::soon && is_alone()) transaction_.pace = Pace::alone;

  CommitResult ending = CommitResult::committed;
  if (!transaction_.writes.empty()) ending = co_await engine_.store.commit(std::move(transaction_));
  if (ending == CommitResult::indeterminate) {
    for (const auto& entry : entries_) engine_.hooks.schedule(entry.op.id, read_back_delay);
    for (const auto& undo : undos_) undo();
    throw Error(Code::store_unavailable,
                "The ledger could not confirm its record, so it sent nothing for this call. " + engine_.store.fault());
  }
  if (ending == CommitResult::conflict && is_shared) co_await refresh_state(engine_);
  if (ending != CommitResult::committed) co_return ending;

  for (const auto& act : acts_) act();
  for (auto& entry : entries_) {
    if (entry.must_be_written()) publish(entry);
    if (engine_.waiters.is_awaited(entry.op.id)) engine_.waiters.announce(std::make_shared<const Operation>(entry.op));
  }
  co_return ending;
}

}  // namespace opledger
