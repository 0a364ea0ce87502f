#include "engine/engine.hpp"

#include "engine/progress.hpp"

namespace opledger {

Engine::Engine(Loop& its_loop, Store& its_store, const StoreHeader& header)
    : loop(its_loop),
      store(its_store),
      names(header.secret),
      store_id(header.store_id),
      locks(loop),
      queues(loop),
      limiter(
          [this](const std::string& id, Limiter::Permit slot) { scope.spawn(resume_in_lane(*this, id, std::move(slot))); }),
      waiters(loop) {}

Engine::~Engine() {
  limiter.close();
  scope.abandon();
}

std::shared_ptr<const Tool> Engine::find_tool(std::string_view name) const {
  const auto found = tools.find(name);
  return found == tools.end() ? nullptr : found->second;
}

std::shared_ptr<const Tool> Engine::tool_of(const Operation& operation) const {
  if (auto tool = find_tool(operation.tool)) return tool;
  return std::make_shared<const Tool>(Tool{.name = operation.tool, .request = freeze({}, {})});
}

Bindings Engine::bindings_for(const Operation& op, std::int64_t places_ahead) const {
  std::string id = op.id;
  if (auto place = ref_of(op.id); place && places_ahead != 0)
    id = names.operation_id({place->intent, place->index + places_ahead});
  std::string key = names.key(id, places_ahead != 0 ? 0 : op.generation);
  return {.tool = op.tool,
          .arguments = op.arguments,
          .context = {.tenant = op.tenant, .actor = op.actor, .request = op.request, .labels = op.labels},
          .operation_id = std::move(id),
          .key = std::move(key),
          .outcome_id = op.outcome_id,
          .created_at = op.opened_at(),
          // A write that a lost history sent is older than its operation.
          .since = op.attempts == 0 || (op.doubt && op.doubt->guarded) ? 0ms : op.earliest_effect(),
          .tenant_values = tenant_values.find(op.tenant)};
}

Task<std::optional<Operation>> read_operation(Store& store, std::string operation_id) {
  const auto place = ref_of(operation_id);
  if (!place) co_return std::nullopt;
  // The head first: an operation moves from there to its own key, and never back.
  const std::vector<std::string> homes{keys::head(place->intent), keys::earlier(*place)};
  for (const auto& key : homes) {
    const Record record = co_await store.get(key);
    if (!record) break;
    Operation operation = decode_operation(record.value);
    if (operation.id == operation_id) co_return operation;
  }
  co_return std::nullopt;
}

Task<Operation> read_visible(Store& store, const Caller& caller, std::string operation_id) {
  auto operation = co_await read_operation(store, operation_id);
  if (!operation || !caller.covers(operation->tenant)) {
    throw Error(Code::not_found, concat("There is no operation ", excerpt(operation_id, 60), "."));
  }
  co_return std::move(*operation);
}

Task<std::string> owner_of(Engine& engine, std::string tenant, std::string tool, std::string outcome_id) {
  Record record = co_await engine.store.get(keys::owner(engine.names, tenant, tool, outcome_id));
  co_return std::move(record.value);
}

Task<> refresh_state(Engine& engine) {
  for (;;) {
    const Record record = co_await engine.store.get(std::string(keys::state));
    LedgerState state = LedgerState::decode(record);
    // A state takes effect only together with the tools that it counts.
    if (state.declarations <= engine.declarations_loaded || !engine.hooks.reload_declarations) {
      engine.declarations_loaded = state.declarations;
      engine.state = std::move(state);
      co_return;
    }
    co_await engine.hooks.reload_declarations();
    engine.declarations_loaded = state.declarations;
  }
}

Task<> change_state(Engine& engine, std::function<void(LedgerState&, Transaction&)> edit) {
  for (bool done = false; !done;) {
    const Record record = co_await engine.store.get(std::string(keys::state));
    LedgerState state = LedgerState::decode(record);
    Transaction transaction{.expected = {{std::string(keys::state), record.version}}};
    edit(state, transaction);
    if (state.encode() != record.value) transaction.writes.push_back({std::string(keys::state), state.encode()});
    done = transaction.writes.empty() && transaction.events.empty();
    if (!done) done = co_await commit_or_conflict(engine.store, std::move(transaction));
  }
  co_await refresh_state(engine);
}

std::string admin_event(Engine& engine, Json data) {
  return lone_event("", "", {.type = "admin", .data = std::move(data)}, engine.loop.now().wall,
                    engine.loop.random_hex());
}

}  // namespace opledger
