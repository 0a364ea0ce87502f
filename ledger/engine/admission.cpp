#include "engine/admission.hpp"

#include <algorithm>

#include "engine/consequences.hpp"
#include "json/text.hpp"
#include "rules/answers.hpp"
#include "rules/arguments.hpp"
#include "rules/sameness.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;
using Kind = Admission::Kind;

std::string resource_key(const Names& names, std::string_view tenant, std::string_view resource) {
  return keys::of(keys::resource, names.digest({"resource", tenant, resource}));
}

// For filling in templates before there is an operation.
Bindings trial_bindings(const Engine& engine, Json arguments, const Context& context) {
  return {.arguments = std::move(arguments),
          .context = context,
          .operation_id = "op",
          .key = "key",
          .tenant_values = engine.tenant_values.find(context.tenant)};
}

std::string amount_of(const Tool& tool, const Bindings& bindings) {
  if (tool.amount.empty()) return {};
  const auto amount = Decimal::parse(tool.amount.canonical_text(bindings));
  if (!amount || !amount->is_plain())
    throw Error(Code::invalid_arguments, "The amount must be a decimal number of at most 40 digits.");
  return amount->text();
}

std::shared_ptr<const Tool> usable_tool(const Engine& engine, const std::string& name) {
  auto tool = engine.find_tool(name);
  if (!tool) {
    std::vector<std::string> names;
    names.reserve(engine.tools.size());
    for (const auto& entry : engine.tools) names.push_back(entry.first);
    const std::string hint = names.empty() ? "" : concat(" The nearest is \"", nearest(name, names), "\".");
    throw Error(Code::unknown_tool, concat("There is no tool \"", excerpt(name, 80), "\".", hint));
  }
  if (engine.store.is_shared() && engine.state.identities[name] != identity_shape(*tool)) {
    throw Error(Code::wrong_state,
                concat("Another node has changed the identity of ", name, ". This node needs the same declaration."));
  }
  return tool;
}

/// The steps of one admission, in the order of the rules of sameness.
class Admitter {
 public:
  Admitter(Change& change, const Request& request)
      : change_(change), engine_(change.engine()), request_(request), call_(request.call), tool_(*request.tool) {}

  Task<Admission> run() {
    head_ = co_await change_.head(request_.intent);
    auto refused = co_await bind_intent_key();
    if (refused) co_return std::move(*refused);
    co_await read_answered_places();
    co_await read_repeated();
    std::string sequence = head_ != nullptr ? change_.sequence(*head_) : "";
    for (;;) {
      const auto repeated_place = repeated_ != nullptr ? std::optional(repeated_->place.index) : std::nullopt;
      const Candidate candidate = pick_candidate(sequence, repeated_place, answered_);
      if (!candidate.place) break;
      const Place place{request_.intent, *candidate.place};
      Entry* entry = co_await change_.at(place);
      if (entry == nullptr)
        throw Error(Code::store_unavailable, "The store has lost an earlier operation for this write.");
      const bool is_denied = entry->op.status == Status::denied;
      follows_denial_ = follows_denial_ || is_denied;
      if (candidate.rule == Rule::latest) {
        const bool overtaken = co_await is_overtaken(entry->op);
        if (repeat_is_due(tool_, call_, entry->op, overtaken)) break;
      }
      Differences differences = compare(engine_.names, tool_, entry->op, call_.arguments);
      if (differences.terms.empty()) co_return replay(*entry, std::move(differences.ignored));
      if (!is_denied) co_return refuse(*entry, conflict_with(entry->op, std::move(differences.terms)));
      sequence[place.index] = standing::passed_over;
    }
    if (tool_.send->executor) tool_.send->executor->check(trial_bindings(engine_, call_.arguments, call_.context));
    auto stopped = co_await check_resource();
    if (stopped) co_return std::move(*stopped);
    co_return open();
  }

 private:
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
    auto fields = compare(engine_.names, tool_, other->op, call_.arguments).terms;
    if (fields.empty()) fields.emplace_back("intent_key");
    co_return refuse(*other, conflict_with(other->op, std::move(fields)));
  }

  Task<> read_answered_places() {
    if (call_.context.request.empty() || tool_.repeat.kind == Repeat::Kind::always) co_return;
    request_key_ = keys::of(keys::request, request_.intent + engine_.names.digest({"request", call_.context.request}));
    if (head_ == nullptr) co_return;
    const std::string places = co_await change_.read(request_key_);
    for (const auto place : split(places, ' ')) {
      if (const auto index = parse_integer(place); index && *index <= head_->place.index) answered_.push_back(*index);
    }
  }

  Task<> read_repeated() {
    if (call_.repeat_of.empty() || tool_.repeat.kind == Repeat::Kind::always) co_return;
    if (place_of(call_.repeat_of).value_or(Place()).intent == request_.intent)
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
  }

  Task<bool> is_overtaken(const Operation& op) {
    if (tool_.replay_scope.empty() || op.status != Status::succeeded) co_return false;
    const Record last = co_await engine_.store.get(scope_key(engine_.names, tool_, op.tenant));
    co_return (last && last.value != op.id);
  }

  Task<std::optional<Admission>> check_resource() {
    if (request_.resource.empty() || tool_.read_only) co_return std::nullopt;
    Entry* holder = co_await holder_of(change_, call_.context.tenant, request_.resource);
    if (holder == nullptr || holder == repeated_) co_return std::nullopt;
    Operation& op = holder->op;
    if (op.occupies_resource() && !op.doubt)
      co_return Admission{.kind = Kind::blocked, .entry = holder, .refusal = busy_with(op)};
    // Running it later could be the duplicate, so it is refused and not queued.
    if (op.occupies_resource()) co_return refuse(*holder, busy_with(op));
    if (!op.took_effect() || op.told_for()) co_return std::nullopt;
    op.told = op.age.likely;
    co_return refuse(*holder, busy_with(op));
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
    if (request_key_.empty() || std::find(answered_.begin(), answered_.end(), entry.place.index) != answered_.end())
      return !unbound_key_.empty();
    std::string places = std::to_string(entry.place.index);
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
    if (engine_.lanes.awaited_in(tool_.send->lane) >= Engine::queued_max) {
      throw Error(Code::overloaded, concat("Already ", Engine::queued_max, " calls wait for this provider."));
    }
    if (repeated_ != nullptr && repeated_->op.in_doubt()) repeated_->op.passed_over = repeated_->is_edited = true;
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
  Entry* head_ = nullptr;
  Entry* repeated_ = nullptr;
  std::string unbound_key_;
  std::string request_key_;
  std::vector<std::int64_t> answered_;
  bool follows_denial_ = false;
};

}  // namespace

Request prepare(Engine& engine, const Caller& caller, Call call) {
  check_envelope(call);
  Request request{.tool = usable_tool(engine, call.tool), .token = caller.token};
  const Tool& tool = *request.tool;
  // Before the arguments are read, so that a tool that is ruled out gives nothing of its schema away.
  if (!call.context.allow.is_null() && call.context.allow[tool.name].is_null()) check_allowed(call.context, tool, {});
  Bindings bindings =
      trial_bindings(engine, read_arguments(tool, std::move(call.arguments), call.repeat_of), call.context);
  check_allowed(call.context, tool, bindings.arguments);
  request.resource = tool.resource.canonical_text(bindings);
  request.amount = amount_of(tool, bindings);
  request.currency = tool.currency.canonical_text(bindings);
  if (request.currency.size() > 32 || request.resource.size() > 4096)
    throw Error(Code::invalid_arguments, "The currency or the resource is too long.");
  if (tool.undoes) request.undone_outcome = tool.undoes->outcome_id.canonical_text(bindings);
  call.arguments = std::move(bindings.arguments);
  const bool is_never_deduped = tool.repeat.kind == Repeat::Kind::always;
  request.intent =
      is_never_deduped ? engine.names.digest({"once", engine.loop.random_hex()}) : intent_of(engine.names, tool, call);
  request.call = std::move(call);
  return request;
}

Task<Admission> admit(Change& change, const Request& request) {
  Admitter admitter(change, request);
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
