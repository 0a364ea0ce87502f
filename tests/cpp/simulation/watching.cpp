// Callers of a tool that is only watched while the faults last, and is protected after that.

#include "simulation/simulation.hpp"

namespace opledger::testing {
namespace {

Call call_for_order(const std::string& order, std::int64_t amount) {
  return {.tool = watched_tool, .arguments = Json::object({{"order", order}, {"amount", amount}})};
}

}  // namespace

void Simulation::declare_watched_tool(bool is_watched) {
  Json tool =
      Json::parse(R"({"identity": ["order"], "resource": "${args.order}", "amount": "${args.amount}", "timeout": "5s",
    "lookup": "fake", "provider": {"commit_within": "10s", "key_lifetime": "5m"}, "approval": {"above": 900},
    "limits": [{"per": "resource", "max_count": 1}], "retry": {"first_delay": "2s"}})");
  tool.set("watch", is_watched);
  world_.declare(watched_tool, tool);
}

Task<> Simulation::call_while_watched(std::string order) {
  ++callers_;
  co_await world_.outside.sleep(dice_.between(0ms, 5min));
  for (auto count = 1 + dice_.random() % 3; count > 0; --count) {
    const Call call = call_for_order(order, dice_.chance(20) ? 1000 : 600);
    const std::function<Task<Reply>(Engine&)> work = [&](Engine& engine) { return engine.call(caller_, call); };
    const auto reply = co_await world_.ask(any_node(), work);
    if (!reply || (reply->answer.error && reply->answer.error->code == "store_unavailable")) continue;
    const Answer& answer = reply->answer;
    if (answer.replayed || answer.status == Status::refused || answer.status == Status::awaiting_approval)
      violation(order, "A watched call was stopped: " + answer.message);
  }
  --callers_;
}

Task<> Simulation::watch_then_protect() {
  ++callers_;
  const auto order_of = [](int number) { return concat("Watched-", number); };
  const int orders = weather_.wishes / 8;
  for (int i = 0; i < orders; ++i) actors_.spawn(call_while_watched(order_of(i)));
  while (!is_calm_ || is_editing_) co_await world_.outside.sleep(10s);
  co_await world_.outside.sleep(5min);
  declare_watched_tool(false);
  co_await reload_nodes();
  for (int i = 0; i < orders; ++i) {
    const auto effects = world_.provider.effects_on(order_of(i));
    if (std::all_of(effects.begin(), effects.end(), [](const Effect* effect) { return effect->fails; })) continue;
    const Call call = call_for_order(order_of(i), 600);
    const std::function<Task<Reply>(Engine&)> work = [&](Engine& engine) { return engine.call(caller_, call); };
    co_await world_.ask(any_node(), work);
    if (world_.provider.effects_on(order_of(i)).size() > effects.size())
      violation(order_of(i), "Its watched history did not count once it was protected.");
  }
  --callers_;
}

}  // namespace opledger::testing
