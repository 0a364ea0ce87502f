#include "webhooks.hpp"

#include "audit/listing.hpp"
#include "engine/engine.hpp"
#include "engine/marks.hpp"
#include "rules/consequences.hpp"

namespace opledger {
namespace {

// As long as a resend can bring a reply that the provider saved before the webhook, by default.
constexpr Duration early_webhook_life = 24h;

Task<std::optional<Operation>> owner_of_outcome(Engine& engine, std::string tool, std::string outcome_id) {
  Sealer sealer(engine);
  co_await sealer.catch_up();
  const Caller anyone;
  Listing owners(engine, anyone, {.tool = std::move(tool), .outcome_id = std::move(outcome_id)});
  co_return co_await owners.next();
}

}  // namespace

Task<> take_webhook(Engine& engine, std::string tool, std::string operation_id, std::string outcome_id) {
  auto op = co_await read_operation(engine.store(), operation_id);
  if (!op && !outcome_id.empty()) op = co_await owner_of_outcome(engine, tool, outcome_id);
  if (!op && !outcome_id.empty()) {
    // It may have overtaken the reply that brings this id. That reply's commit sees the mark, or came before it.
    co_await set_mark(engine, early_webhook_key(engine.names(), *engine.catalog().tool_of(tool, ""), outcome_id),
                      early_webhook_life);
    op = co_await owner_of_outcome(engine, tool, outcome_id);
  }
  if (op) co_await engine.nudge(tool, op->id);
}

}  // namespace opledger
