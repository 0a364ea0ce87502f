// A return of four writes in one request: once with the ledger killed in the middle, and once with a courier who
// refuses.

#include "demo_stage.hpp"
#include "output.hpp"

namespace opledger {
namespace {

struct Return {
  std::string order, sku;
  std::vector<std::string> faults;  // For the shop's next writes.
};

// As an application would write it, with no memory of how far it came. Gives the first answer that is not ok, or the
// last.
Task<Json> run_return(DemoStage& stage, Return wanted) {
  const auto call = [&](std::string_view tool, std::initializer_list<Json::Member> arguments) {
    return Json::object({{"tool", tool},
                         {"arguments", Json::object(arguments)},
                         {"context", Json::object({{"request", "return " + wanted.order}})}});
  };
  const auto steps_after = [&](const Json& reservation) {
    return std::vector{
        call("book_courier", {{"order", wanted.order}}), call("confirm_reservation", {{"reservation_id", reservation}}),
        call("refund_order", {{"order_id", wanted.order}, {"line", 1}, {"amount", 500}, {"reason", "Returned"}}),
        call("send_email", {{"order", wanted.order}})};
  };
  const Json reserve = call("reserve_stock", {{"order_id", wanted.order}, {"sku", wanted.sku}, {"quantity", 1}});
  Json answer = co_await stage.ask("/v1/calls", reserve);
  const std::vector<Json> steps = steps_after(answer["outcome_id"]);
  for (const auto& step : steps) {
    if (answer["ok"].is_true()) answer = co_await stage.ask("/v1/calls", step);
  }
  co_return answer;
}

std::vector<std::string> at_the_shop(const Shop& shop, const std::string& title, const Return& wanted) {
  std::vector<std::string> row{title};
  for (const std::string kind : {"reservations", "couriers", "refunds", "emails"}) {
    const auto states = shop.states_of(kind, kind == "reservations" ? wanted.sku : wanted.order);
    row.push_back(states.empty() ? "none" : join(states, ", "));
  }
  return row;
}

void script(Shop& shop, const Return& wanted) {
  for (const auto& fault : wanted.faults) shop.add_fault(Field(Json(fault)));
}

}  // namespace

Task<bool> play_returns(DemoStage& stage) {
  print(
      "\nA return is one request: hold a replacement, book a courier, confirm the hold, refund, and send an e-mail.\n");
  const Return killed{"A4000", "SKU-4000", {"none", "none", "hang_after"}},
      refused{"A4001", "SKU-4001", {"none", "http400"}};
  Scope scope;
  script(stage.shop, killed);
  Future<Json> first_run = scope.start(run_return(stage, killed));
  co_await stage.kill_ledger_after(killed.order, 2);
  co_await first_run;
  const Json finished = co_await run_return(stage, killed);

  script(stage.shop, refused);
  const Json failure = co_await run_return(stage, refused);
  const Json request = Json::object({{"request", "return " + refused.order}});
  const Json undone = co_await stage.ask("/v1/undo", request);

  const std::vector<std::vector<std::string>> rows{
      {"what goes wrong", "reservation", "courier", "refund", "e-mail"},
      at_the_shop(stage.shop, "kill -9 during the refund; it is run again", killed),
      at_the_shop(stage.shop, "The courier refuses; the request is undone", refused)};
  print_table(rows);
  co_return finished["ok"].is_true() && failure["status"].is("failed") && undone["ok"].is_true() &&
      std::count(rows[1].begin(), rows[1].end(), "succeeded") == 4 && rows[2][1] == "cancelled" &&
      std::count(rows[2].begin(), rows[2].end(), "none") == 3;
}

}  // namespace opledger
