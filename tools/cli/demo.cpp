// The same mishaps twice over: with plain retries, and through a real `opledger serve`. The shop does the counting.

#include "command.hpp"
#include "demo_stage.hpp"
#include "output.hpp"

namespace opledger {
namespace {

constexpr Duration timeout = DemoStage::timeout;

struct Mishap {
  std::string title;
  std::string fault;
  bool is_refund = true;
  int second_amount = 500;
  bool kills = false;
};

class Demo {
 public:
  explicit Demo(DemoStage& stage) : stage_(stage) {}

  Task<bool> compare() {
    print(
        "A model asks for one write, something goes wrong, and it asks again under a new call id.\nThe shop ignores "
        "idempotency keys. The counts are its own.\n");
    co_await stage_.start_ledger();
    const std::vector<Mishap> mishaps{{"Refund: the reply is lost", "drop_after"},
                                      {"Refund: it commits after the timeout", "late_commit"},
                                      {"Refund: a retry with a new call id and reason", "none"},
                                      {"Refund: a retry with a changed amount", "drop_after", true, 450},
                                      {"Refund: kill -9 while waiting for the reply", "hang_after", true, 500, true},
                                      {"Reservation: the reply is lost", "drop_after", false},
                                      {"Reservation: it commits after the timeout", "late_commit", false}};
    std::vector<std::string> answers;
    for (const auto& mishap : mishaps) {
      co_await retry_plainly(mishap, subject(mishap, 1000 + answers.size()));
      answers.push_back(co_await retry_through_ledger(mishap, subject(mishap, 2000 + answers.size())));
    }
    co_await stage_.loop.sleep(DemoStage::hang);

    std::vector<std::vector<std::string>> rows{
        {"what goes wrong", "wanted", "plain retries", "opledger", "answer to the retry"}};
    bool is_right = true;
    for (std::size_t i = 0; i < mishaps.size(); ++i) {
      const std::size_t effects = stage_.shop.effects_on(subject(mishaps[i], 2000 + i));
      is_right = is_right && effects == 1;
      rows.push_back({mishaps[i].title, "1", std::to_string(stage_.shop.effects_on(subject(mishaps[i], 1000 + i))),
                      std::to_string(effects), answers[i]});
    }
    print_table(rows);
    print("\nThe history of the refund that committed late:\n");
    print_operation(co_await stage_.ask("/v1/operations/" + late_operation_, nullptr));
    const bool returns_are_right = co_await play_returns(stage_);
    is_right = is_right && returns_are_right;
    print(is_right ? "\nThrough the ledger, each intended write had exactly one effect."
                   : "\nThe ledger's count is WRONG.");
    co_return is_right;
  }

  Task<> keep_console_up() {
    co_await stage_.ask("/v1/calls", call_for("refund_order", "A3000", 25'000, "The whole order arrived broken"));
    stage_.shop.add_fault(Field(Json("drop_after")));
    co_await stage_.ask("/v1/calls", call_for("goodwill_credit", "A3001", 1500, "Late delivery"));
    const Json reply = co_await stage_.ask("/v1/admin/console", Json::object());
    print(concat("\nThe console, with two things in its inbox (Ctrl-C ends the demo):\n  ", stage_.ledger_url,
                 "/#code=", reply["code"].text(), "\nThe link works once. For another: opledger console -c ",
                 stage_.folder / "opledger.yaml"));
    co_await until_interrupted(stage_.loop);
  }

 private:
  static std::string subject(const Mishap& mishap, std::size_t number) {
    return concat(mishap.is_refund ? "A" : "SKU-", number);
  }

  Json call_for(std::string_view tool, const std::string& subject, int amount, std::string_view reason) {
    const Json arguments =
        tool == "reserve_stock"
            ? Json::object({{"order_id", "A1"}, {"sku", subject}, {"quantity", 1}})
            : Json::object({{"order_id", subject}, {"line", 1}, {"amount", amount}, {"reason", reason}});
    return Json::object({{"tool", tool},
                         {"arguments", arguments},
                         {"call_id", concat("call_", ++calls_)},
                         {"context", Json::object({{"actor", "u_31"}})}});
  }

  // With no record of its own, a caller that gave up and one that was killed look the same to the shop.
  Task<> retry_plainly(const Mishap& mishap, std::string subject) {
    stage_.shop.add_fault(Field(Json(mishap.fault)));
    for (int turn = 0; turn < 2; ++turn) {
      const Json body = Json::object(
          {{mishap.is_refund ? "order" : "sku", subject}, {"amount", turn == 0 ? 500 : mishap.second_amount}});
      co_await stage_.send(stage_.shop_url + (mishap.is_refund ? "/refunds" : "/reservations"), body, timeout);
    }
  }

  Task<std::string> retry_through_ledger(const Mishap& mishap, std::string subject) {
    const std::string_view tool = mishap.is_refund ? "refund_order" : "reserve_stock";
    stage_.shop.add_fault(Field(Json(mishap.fault)));
    Future<HttpReply> first =
        stage_.send(stage_.ledger_url + "/v1/calls", call_for(tool, subject, 500, "It arrived damaged"), timeout);
    if (mishap.kills) co_await stage_.kill_ledger_after(subject, 1);
    co_await first;
    const Json answer = co_await stage_.ask(
        "/v1/calls", call_for(tool, subject, mishap.second_amount, "The customer says it is broken"));
    if (mishap.is_refund && mishap.fault == "late_commit") late_operation_ = answer["operation_id"].string();
    co_return concat(answer["status"].text(), ": ",
                     answer["ok"].is_true() ? answer["outcome_id"].text() : answer["error"]["code"].text());
  }

  DemoStage& stage_;
  std::string late_operation_;
  int calls_ = 0;
};

}  // namespace

int run_demo(const Arguments& arguments) {
  IoLoop loop;
  DemoStage stage(loop);
  Demo demo(stage);
  const bool is_right = loop.run_until_done(demo.compare());
  if (is_right && arguments.has("console")) loop.run_until_done(demo.keep_console_up());
  return is_right ? exit_status::done : exit_status::failed;
}

}  // namespace opledger
