#include "engine/catalog.hpp"

#include "record/due.hpp"
#include "rules/sameness.hpp"

namespace opledger {
namespace {

Task<bool> has_unsettled(Store& store, std::string tool) {
  Rows rows(store, Range::with_prefix({keys::due}));
  while (const Row* row = co_await rows.next()) {
    const DueEntry entry = decode_due(row->key, row->value);
    if (entry.tool == tool && !is_settled(entry.status)) co_return true;
  }
  co_return false;
}

// Asked only when an identity has changed, so reading the whole store is affordable.
Task<bool> has_history(Store& store, std::string tool) {
  Rows rows(store, Range::with_prefix({keys::operation}));
  while (const Row* row = co_await rows.next()) {
    if (decode_operation(row->value).tool == tool) co_return true;
  }
  co_return false;
}

Task<> check_identity(Engine& engine, const Tool& tool) {
  const Json recorded = engine.state.identities[tool.name];
  if (recorded.is_null() || recorded == identity_shape(tool) || tool.read_only) co_return;
  const std::int64_t version = recorded["version"].integer().value_or(1);
  if (tool.identity_version > version) {
    const bool is_busy = co_await has_unsettled(engine.store, tool.name);
    if (!is_busy) co_return;
    throw Error(
        Code::bad_configuration,
        concat("The identity_version of ", tool.name,
               " cannot be raised while it has unsettled operations. Settle them under the old declaration first."));
  }
  const bool would_orphan = co_await has_history(engine.store, tool.name);
  if (!would_orphan) co_return;
  throw Error(Code::bad_configuration, concat("The `identity` or `ignore` of ", tool.name,
                                              " differs from what its history was recorded under (", recorded.dump(),
                                              "), so retries of earlier writes would be sent again. Change it back, or "
                                              "accept that with `identity_version: ",
                                              version + 1, "`."));
}

}  // namespace

Task<> install_tools(Engine& engine, std::vector<std::shared_ptr<const Tool>> tools, std::vector<Write> extra) {
  co_await refresh_state(engine);
  const Json checked = engine.state.identities;
  const bool declares = !extra.empty();
  for (const auto& tool : tools) {
    co_await check_identity(engine, *tool);
    const FrozenRequest& request = *tool->request;
    std::string key = keys::of(keys::frozen, request.digest);
    const Record stored = co_await engine.store.get(key);
    if (!stored)
      extra.push_back(
          {std::move(key),
           Json::object({{"request", request.request}, {"carried", Json::strings(request.carried)}}).dump()});
  }
  const std::function<void(LedgerState&, Transaction&)> edit = [&](LedgerState& state, Transaction& transaction) {
    for (const auto& tool : tools) {
      const Json& current = state.identities[tool->name];
      if (current != checked[tool->name] && current != identity_shape(*tool)) {
        throw Error(Code::bad_configuration,
                    concat("Another node has just declared another identity for ", tool->name, "."));
      }
      state.identities.set(tool->name, identity_shape(*tool));
    }
    if (declares) ++state.declarations;
    transaction.writes = extra;
  };
  co_await change_state(engine, edit);
  for (auto& tool : tools) {
    engine.requests[tool->request->digest] = tool->request;
    engine.tools[tool->name] = tool;
  }
}

}  // namespace opledger
