#include "engine/admission.hpp"

#include <algorithm>

#include "engine/consequences.hpp"
#include "json/text.hpp"
#include "rules/answers.hpp"

#include "rules/sameness.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;
using Kind = Admission::Kind;

// Begins the places that answered a request, if the calls' occasions are on record too.
constexpr std::string_view with_occasions = "o";
// Each call with new terms is compared with every denial before it.
constexpr int denials_in_a_row_max = 100;

std::string resource_key(const Names& names, std::string_view tenant, std::string_view resource) {
  return keys::of(keys::resource, names.digest({"resource", tenant, resource}));
}

// The declaration may have changed since the call was read.
void check_identity_is_current(const Engine& engine, const Tool& tool) {
  const bool may_differ = engine.store.is_shared() || engine.find_tool(tool.name).get() != &tool;
  if (may_differ && engine.state.identities[tool.name] != identity_shape(tool)) {
    throw Error(Code::wrong_state, concat("Another node has changed the identity of ", tool.name,
                                          ". This node needs the same declaration."));
  }
}

/// The steps of one admission, in the order of the rules of sameness.
class Admitter {
 public:
  Admitter(Change& change, const Request& request, bool is_first)
      : change_(change),
        engine_(change.engine()),
        request_(request),
        call_(request.call),
        tool_(*request.tool),
        is_first_(is_first) {}

  Task<Admission> run() {
    check_identity_is_current(engine_, tool_);
    head_ = co_await change_.head(request_.intent);
    auto admission = co_await bind_intent_key();
    if (admission) co_return std::move(*admission);
    co_await read_answered_places();
    co_await read_repeated();
    if (head_ != nullptr) admission = co_await answer_from_record();
    if (admission) co_return std::move(*admission);

    if (tool_.send->executor) {
      const auto check = [&] {
        tool_.send->executor->check(trial_bindings(engine_, call_.arguments, call_.context));
        return true;
      };
      co_await compute_by_size(engine_.loop, call_.arguments.size_in_bytes(), check);
    }
    admission = co_await check_resource();
    co_return admission ? std::move(*admission) : open();
  }

 private:
  // Nothing if the call is a new write.
  Task<std::optional<Admission>> answer_from_record() {
    std::string sequence = change_.sequence(*head_);
    std::vector<std::int64_t> answered = same_occasion_ ? std::vector{*same_occasion_} : answered_;
    const auto repeated_place = repeated_ != nullptr ? std::optional(repeated_->place.index) : std::nullopt;
    for (int denials = 0;;) {
      Candidate candidate = pick_candidate(sequence, repeated_place, answered);
      // The caller means to replace a write that ended in an error, and does not know that recovery has made it since.
      if (!candidate.place && repeated_ != nullptr && repeated_->op.erred && repeated_->op.took_effect() &&
          !repeated_->op.told_for())
        candidate.place = repeated_place;
      if (!candidate.place) co_return std::nullopt;
      const OperationRef place{request_.intent, *candidate.place};
      Entry* entry = co_await change_.at(place);
      if (entry == nullptr)
        throw Error(Code::store_unavailable, "The store has lost an earlier operation for this write.");
      const bool is_denied = entry->op.status == Status::denied;
      follows_denial_ = follows_denial_ || is_denied;

      const bool has_lapsed = co_await replay_has_lapsed(candidate.rule, entry->op);
      if (has_lapsed && candidate.rule == Rule::same_request) {
        answered.clear();
        continue;
      }
      if (has_lapsed) {
        replaced_ = entry->op.in_doubt() ? entry : nullptr;
        co_return std::nullopt;
      }

      Differences differences = co_await differences_from(entry->op);
      if (differences.terms.empty()) co_return replay(*entry, std::move(differences.ignored));
      if (!is_denied) co_return refuse(*entry, conflict_with(entry->op, std::move(differences.terms)));
      if (++denials == denials_in_a_row_max) {
        throw Error(Code::limit_exceeded,
                    concat("This write has been denied ", denials, " times in a row. Only a call whose repeat_of is ",
                           head_->op.id, " can ask for it again."));
      }
      sequence[place.index] = standing::passed_over;
    }
  }

  Task<bool> replay_has_lapsed(Rule rule, const Operation& op) {
    const bool is_by_request = rule == Rule::same_request;
    // With no request to bound it, an occasion lasts only as long as any other replay.
    if (is_by_request && same_occasion_)
      co_return call_.context.request.empty() && repeat_is_due(tool_, call_, op, false);
    const bool can_lapse = is_by_request
                               ? tool_.has_declared_scope() && knows_occasions_
                               : rule == Rule::latest || (rule == Rule::unsettled && ended_in_error(tool_, op));
    if (!can_lapse) co_return false;
    bool is_overtaken = false;
    if (scope_applies(tool_, call_) && (op.status == Status::succeeded || ended_in_error(tool_, op))) {
      const std::string last = co_await change_.read(scope_key(engine_.names, tool_, op.tenant));
      is_overtaken = !last.empty() && last != (op.doubt ? op.doubt->scope_when_told : op.id);
    }
    co_return (is_overtaken || !is_by_request) && repeat_is_due(tool_, call_, op, is_overtaken);
  }

  Task<Differences> differences_from(const Operation& op) {
    const std::size_t bytes =
        call_.arguments.size_in_bytes() + op.arguments.size_in_bytes() + op.term_digests.size_in_bytes();
    if (bytes >= light_bytes_max && op.arguments.dump() == call_.arguments.dump()) co_return Differences();
    const NamesFor names(engine_.names, bytes);
    const auto work = [&] { return compare(*names, tool_, op, packed(call_.arguments)); };
    co_return co_await compute_by_size(engine_.loop, bytes, work);
  }

  // With an identity, a key must not serve two intents.
  Task<std::optional<Admission>> bind_intent_key() {
    if (tool_.identity.empty() || call_.intent_key.empty()) co_return std::nullopt;
    const std::string version = std::to_string(tool_.identity_version);
    std::string key =
        keys::of(keys::intent_key,
                 engine_.names.digest({"intent_key", call_.context.tenant, tool_.name, version, call_.intent_key}));
    const std::string bound = co_await change_.read(key);
    if (bound.empty()) unbound_key_ = std::move(key);
    if (bound.empty() || bound == request_.intent) co_return std::nullopt;
    Entry* other = co_await change_.head(bound);
    if (other == nullptr) co_return std::nullopt;
    Differences differences = co_await differences_from(other->op);
    auto& fields = differences.terms;
    if (fields.empty()) fields.emplace_back("intent_key");
    co_return refuse(*other, conflict_with(other->op, std::move(fields)));
  }

  Task<> read_answered_places() {
    if (tool_.repeat.kind == Repeat::Kind::always) co_return;
    // Within a scope, only this tells a call that is delivered again from the same write wanted again.
    if (tool_.has_declared_scope() && !request_.occasion.empty()) {
      occasion_key_ =
          keys::of(keys::request,
                   request_.intent + engine_.names.digest({"occasion", call_.context.request, request_.occasion}));
      const std::string place = co_await change_.read(occasion_key_);
      const auto index = parse_integer(place);
      if (index && head_ != nullptr && *index <= head_->place.index &&
          change_.sequence(*head_)[*index] != standing::passed_over)
        same_occasion_ = index;
    }
    if (call_.context.request.empty()) co_return;
    request_key_ = keys::of(keys::request, request_.intent + engine_.names.digest({"request", call_.context.request}));
    if (head_ == nullptr) co_return;
    const std::string places = co_await change_.read(request_key_);
    knows_occasions_ = places.empty() || places.starts_with(with_occasions);
    for (const auto place : split(places, ' ')) {
      if (const auto index = parse_integer(place); index && *index <= head_->place.index) answered_.push_back(*index);
    }
  }

  Task<> read_repeated() {
    if (call_.repeat_of.empty() || tool_.repeat.kind == Repeat::Kind::always) co_return;
    if (ref_of(call_.repeat_of).value_or(OperationRef()).intent == request_.intent)
      repeated_ = co_await change_.find(call_.repeat_of);
    if (repeated_ == nullptr) {
      throw Error(Code::wrong_state,
                  "repeat_of must be the operation_id of an earlier call with the same identifying arguments. Nothing "
                  "was sent.");
    }
    if (!may_be_repeated(repeated_->op)) {
      throw Error(Code::wrong_state, concat("repeat_of names an operation that is ", name_of(repeated_->op.status),
                                            ". Nothing was sent. Call again without repeat_of."));
    }
    follows_denial_ = repeated_->op.status == Status::denied;
    if (repeated_->op.in_doubt()) replaced_ = repeated_;
  }

  Task<std::optional<Admission>> check_resource() {
    if (request_.resource.empty() || (tool_.read_only && !request_.is_in_turn)) co_return std::nullopt;
    Entry* holder = co_await holder_of(change_, call_.context.tenant, request_.resource);
    if (holder == repeated_ || holder == replaced_) holder = nullptr;
    if (holder != nullptr && holder->op.is_on_its_way())
      co_return Admission{.kind = Kind::blocked, .entry = holder, .refusal = busy_with(holder->op)};
    if (tool_.read_only) co_return std::nullopt;
    // Running it later could be the duplicate, so it is refused and not queued.
    if (holder != nullptr && holder->op.occupies_resource()) co_return refuse(*holder, busy_with(holder->op));
    if (!is_first_) co_return Admission{.kind = Kind::blocked};
    if (holder == nullptr || !holder->op.took_effect() || holder->op.told_for()) co_return std::nullopt;
    holder->tell();
    co_return refuse(*holder, busy_with(holder->op));
  }

  Admission refuse(Entry& entry, Answer answer) const {
    Json data = describe_call(call_, request_.token);
    data.add("tool", tool_.name);
    data.add("arguments", call_.arguments);
    data.add("code", answer.error->code);
    data.add("reason", answer.error->message);
    entry.record("refusal", std::move(data));
    return {.kind = Kind::refused, .entry = &entry, .refusal = std::move(answer)};
  }

  // True if this is news to the store.
  bool remember_answer(const Entry& entry) {
    if (!unbound_key_.empty()) change_.write(unbound_key_, request_.intent);
    const bool is_new_occasion = !occasion_key_.empty() && same_occasion_ != entry.place.index;
    if (is_new_occasion) change_.write(occasion_key_, std::to_string(entry.place.index));
    if (request_key_.empty() || std::find(answered_.begin(), answered_.end(), entry.place.index) != answered_.end())
      return !unbound_key_.empty() || is_new_occasion;
    std::string places =
        concat(knows_occasions_ && tool_.has_declared_scope() ? concat(with_occasions, ' ') : "", entry.place.index);
    for (const auto place : answered_) places += concat(' ', place);
    change_.write(request_key_, std::move(places));
    return true;
  }

  Admission replay(Entry& entry, std::vector<std::string> ignored_changes) {
    Json data = describe_call(call_, request_.token);
    if (!ignored_changes.empty()) data.add("ignored_changes", Json::strings(ignored_changes));
    if (!ignored_changes.empty() && !entry.op.erased) data.add("arguments", call_.arguments);
    entry.record("replay", std::move(data));
    const bool is_news = remember_answer(entry);
    const bool was_told = is_settled(entry.op.status) && entry.op.told;
    return {.kind = Kind::replayed,
            .entry = &entry,
            .ignored_changes = std::move(ignored_changes),
            .changes_later_decisions = is_news || !was_told};
  }

  [[nodiscard]] bool needs_approval() const {
    const auto amount = Decimal::parse(request_.amount);
    return follows_denial_ || tool_.always_needs_approval ||
           (tool_.approval_above && amount && amount->abs() > *tool_.approval_above);
  }

  Admission open() {
    if (!engine_.limiter.has_room(tool_.send->pool, call_.context.tenant, Engine::queued_max)) {
      throw Error(Code::overloaded, concat("Already ", Engine::queued_max, " calls wait for this provider."));
    }
    if (replaced_ != nullptr) replaced_->op.passed_over = replaced_->is_edited = true;
    Entry& entry = change_.open(request_.intent, head_, request_.tool);
    Operation& op = entry.op;
    op.tenant = call_.context.tenant;
    op.arguments = call_.arguments;
    op.actor = call_.context.actor;
    op.request = call_.context.request;
    op.labels = call_.context.labels;
    op.opened_by = request_.token;
    op.resource = request_.resource;
    op.amount = request_.amount;
    op.currency = request_.currency;
    if (repeated_ != nullptr) op.repeat_of = repeated_->op.id;
    if (tool_.undoes) op.undoes = keys::owner(engine_.names, op.tenant, tool_.undoes->tool, request_.undone_outcome);
    // Under the guard it counts as older than the restore, since the lost history may have opened it too.
    op.restores = engine_.state.restores - (engine_.state.guard_is_on ? 1 : 0);
    op.status = needs_approval() ? Status::awaiting_approval : Status::queued;
    if (op.status == Status::queued) {
      entry.wake_in(0ms);
      take_resource(change_, op);
    }
    charge_limits(change_, entry);
    remember_answer(entry);

    Json data = describe_call(call_, request_.token);
    data.add("arguments", op.arguments);
    data.add("resource", op.resource);
    entry.record("call", std::move(data));
    return {.kind = Kind::opened, .entry = &entry};
  }

  Change& change_;
  Engine& engine_;
  const Request& request_;
  const Call& call_;
  const Tool& tool_;
  bool is_first_;
  Entry* head_ = nullptr;
  Entry* repeated_ = nullptr;
  Entry* replaced_ = nullptr;  // In doubt, and passed over if a new operation opens.
  std::string unbound_key_;
  std::string request_key_, occasion_key_;
  std::optional<std::int64_t> same_occasion_;
  std::vector<std::int64_t> answered_;
  bool knows_occasions_ = true;
  bool follows_denial_ = false;
};

}  // namespace

Task<Admission> admit(Change& change, const Request& request, bool is_first) {
  Admitter admitter(change, request, is_first);
  co_return co_await admitter.run();
}

Task<Entry*> holder_of(Change& change, std::string tenant, std::string resource) {
  const std::string holder = co_await change.read(resource_key(change.engine().names, tenant, resource));
  co_return co_await change.find(holder);
}

void take_resource(Change& change, const Operation& op) {
  if (!op.resource.empty() && !change.engine().tool_of(op)->read_only)
    change.write(resource_key(change.engine().names, op.tenant, op.resource), op.id);
}

Json describe_call(const Call& call, const std::string& token) {
  Json data = Json::object();
  data.add("call_id", call.call_id);
  data.add("token", token);
  data.add("actor", call.context.actor);
  data.add("request", call.context.request);
  data.add("labels", call.context.labels);
  data.add("repeat_of", call.repeat_of);
  return data;
}

}  // namespace opledger
