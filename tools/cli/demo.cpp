// The same mishaps twice over: with plain retries, and through a real `opledger serve`. The shop does the counting.

#include <filesystem>
#include <fstream>

#include "command.hpp"
#include "io/child.hpp"
#include "json/text.hpp"
#include "output.hpp"
#include "shop.hpp"

namespace opledger {
namespace {

constexpr Duration timeout = 500ms, hang = 900ms;
constexpr std::string_view token = "demo";

struct Mishap {
  std::string title;
  std::string fault;
  bool is_refund = true;
  int second_amount = 500;
  bool kills = false;
};

class TemporaryFolder {
 public:
  TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "opledger-demo-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw Error(Code::wrong_state, "No temporary folder could be made.");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  [[nodiscard]] std::string operator/(std::string_view name) const { return concat(path_, '/', name); }

 private:
  std::string path_;
};

class Demo {
 public:
  explicit Demo(IoLoop& loop)
      : loop_(loop), http_(loop), shop_(loop, {.ignores_keys = true, .hang = hang}), shop_server_(loop, shop_) {
    shop_url_ = "http://" + shop_server_.listen("127.0.0.1:0");
    ledger_url_ = "http://" + Server(loop, shop_).listen("127.0.0.1:0");
    Json configuration = Document::parse("the demo", shop_configuration(shop_url_)).root;
    // This shop ignores idempotency keys, so the ledger has only lookups to go by.
    const Json habits =
        Json::parse(R"({"timeout": "500ms", "provider": {"key_lifetime": null, "commit_within": "1s"}})");
    Json refund = merged(configuration["tools"]["refund_order"], habits);
    refund.set("approval", Json::object({{"above", 10'000}}));
    Json& tools = *configuration.find("tools");
    tools.set("reserve_stock", merged(tools["reserve_stock"], habits));
    tools.set(
        "goodwill_credit",
        merged(
            refund,
            Json::parse(
                R"({"lookup": null, "listing": null, "description": "A credit that the shop cannot be asked about."})")));
    tools.set("refund_order", std::move(refund));
    configuration.set("listen", ledger_url_.substr(ledger_url_.rfind('/') + 1));
    secret_ = loop.random_hex();
    configuration.set(
        "tokens",
        Json::array({Json::object({{"name", token}, {"token", secret_}, {"role", "operator"}, {"tenants", "all"}}),
                     Json::object({{"name", "agent"}, {"token", secret_ + "-agent"}, {"role", "caller"}})}));
    std::ofstream(folder_ / "opledger.yaml") << configuration.pretty();
  }

  Task<bool> compare() {
    print(
        "A model asks for one write, something goes wrong, and it asks again under a new call id.\nThe shop ignores "
        "idempotency keys. The counts are its own.\n");
    co_await start_ledger();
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
    co_await loop_.sleep(hang);

    std::vector<std::vector<std::string>> rows{
        {"what goes wrong", "wanted", "plain retries", "opledger", "answer to the retry"}};
    bool is_right = true;
    for (std::size_t i = 0; i < mishaps.size(); ++i) {
      const std::size_t effects = shop_.effects_on(subject(mishaps[i], 2000 + i));
      is_right = is_right && effects == 1;
      rows.push_back({mishaps[i].title, "1", std::to_string(shop_.effects_on(subject(mishaps[i], 1000 + i))),
                      std::to_string(effects), answers[i]});
    }
    print_table(rows);
    print("\nThe history of the refund that committed late:\n");
    print_operation(co_await ask("/v1/operations/" + late_operation_, nullptr));
    print(is_right ? "\nThrough the ledger, each intended write had exactly one effect."
                   : "\nThe ledger's count is WRONG.");
    co_return is_right;
  }

  Task<> keep_console_up() {
    co_await ask("/v1/calls", call_for("refund_order", "A3000", 25'000, "The whole order arrived broken"));
    shop_.add_fault(Field(Json("drop_after")));
    co_await ask("/v1/calls", call_for("goodwill_credit", "A3001", 1500, "Late delivery"));
    const Json reply = co_await ask("/v1/admin/console", Json::object());
    print(concat("\nThe console, with two things in its inbox (Ctrl-C ends the demo):\n  ", ledger_url_,
                 "/#code=", reply["code"].text(), "\nThe link works once. For another: opledger console -c ",
                 folder_ / "opledger.yaml"));
    co_await until_interrupted(loop_);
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

  Future<HttpReply> send(const std::string& url, const Json& body, Duration patience) {
    // Calls have a token of their own, since nobody may approve their own call.
    const std::string secret = url.ends_with("/v1/calls") ? secret_ + "-agent" : secret_;
    HttpRequest request{
        .url = url, .headers = {{"Authorization", "Bearer " + secret}}, .deadline = loop_.now().steady + patience};
    if (!body.is_null()) std::tie(request.method, request.body) = std::pair("POST", body.dump());
    return http_.send(std::move(request));
  }

  Task<Json> ask(std::string path, Json body, Duration patience = 15s) {
    const HttpReply reply = co_await send(ledger_url_ + path, body, patience);
    co_return try_parse_json(reply.body).value_or(Json());
  }

  Task<> start_ledger() {
    ledger_.reset();
    ledger_.emplace(loop_, Command{.words = {std::filesystem::read_symlink("/proc/self/exe"), "serve", "-c",
                                             folder_ / "opledger.yaml"},
                                   .environment = {{"OPLEDGER_LOG", "error"}}});
    for (int tries = 0; tries < 500; ++tries) {
      co_await loop_.sleep(20ms);
      const Json health = co_await ask("/healthz", nullptr);
      if (health["ok"].is_true()) co_return;
    }
    throw Error(Code::wrong_state, "The demo's ledger did not start.");
  }

  // With no record of its own, a caller that gave up and one that was killed look the same to the shop.
  Task<> retry_plainly(const Mishap& mishap, std::string subject) {
    shop_.add_fault(Field(Json(mishap.fault)));
    for (int turn = 0; turn < 2; ++turn) {
      const Json body = Json::object(
          {{mishap.is_refund ? "order" : "sku", subject}, {"amount", turn == 0 ? 500 : mishap.second_amount}});
      co_await send(shop_url_ + (mishap.is_refund ? "/refunds" : "/reservations"), body, timeout);
    }
  }

  Task<std::string> retry_through_ledger(const Mishap& mishap, std::string subject) {
    const std::string_view tool = mishap.is_refund ? "refund_order" : "reserve_stock";
    shop_.add_fault(Field(Json(mishap.fault)));
    Future<HttpReply> first =
        send(ledger_url_ + "/v1/calls", call_for(tool, subject, 500, "It arrived damaged"), timeout);
    if (mishap.kills) {
      for (int waited = 0; shop_.effects_on(subject) == 0 && waited < 2000; ++waited) co_await loop_.sleep(5ms);
      ledger_->kill();
      co_await start_ledger();
    }
    co_await first;
    const Json answer =
        co_await ask("/v1/calls", call_for(tool, subject, mishap.second_amount, "The customer says it is broken"));
    if (mishap.is_refund && mishap.fault == "late_commit") late_operation_ = answer["operation_id"].string();
    co_return concat(answer["status"].text(), ": ",
                     answer["ok"].is_true() ? answer["outcome_id"].text() : answer["error"]["code"].text());
  }

  IoLoop& loop_;
  HttpClient http_;
  Shop shop_;
  Server shop_server_;
  TemporaryFolder folder_;
  std::string shop_url_, ledger_url_, secret_, late_operation_;
  std::optional<Child> ledger_;
  int calls_ = 0;
};

}  // namespace

int run_demo(const Arguments& arguments) {
  IoLoop loop;
  Demo demo(loop);
  const bool is_right = loop.run_until_done(demo.compare());
  if (is_right && arguments.has("console")) loop.run_until_done(demo.keep_console_up());
  return is_right ? exit_status::done : exit_status::failed;
}

}  // namespace opledger
