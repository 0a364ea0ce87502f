// An agent looks up two products, reserves one through a lost reply, and returns cards that are checked against the
// ledger. With OPENAI_API_KEY it talks to a real model (OPENAI_BASE_URL and OPENAI_MODEL choose which).

#include <curl/curl.h>

#include <filesystem>
#include <iostream>
#include <mutex>
#include <opledger/opledger.hpp>

#include "scripted_model.hpp"

namespace {

using opledger::Json;
using opledger::Op;
using opledger::Verdict;

constexpr int turns_max = 8;

constexpr const char* outputs = R"(
outputs:
  cards:
    schema:
      type: object
      required: [products, reservation_id]
      properties:
        reservation_id: {type: string, minLength: 1}
        products:
          type: array
          items: {type: object, required: [sku, quantity], properties: {sku: {type: string}, quantity: {type: integer}}}
    claims:
      - {each: /products, tool: lookup_stock, arguments: {sku: /sku}, result: {quantity: /quantity}, complete: true}
      - {tool: reserve_stock, outcome_id: /reservation_id, complete: true}
)";

/// A stand-in for a warehouse that honours idempotency keys and loses its first reply.
struct Warehouse {
  std::mutex mutex;
  std::map<std::string, std::string> reservations;  // By key.

  static Verdict look_up(const Op& op) {
    const Json& sku = op.arguments["sku"];
    return Verdict::succeeded("", Json::object({{"sku", sku}, {"quantity", sku.is("SKU-17") ? 8 : 0}}));
  }

  Verdict reserve(const Op& op) {
    const std::lock_guard lock(mutex);
    const auto [reservation, is_new] = reservations.emplace(op.key, "rs_" + std::to_string(reservations.size() + 1));
    if (is_new && reservations.size() == 1) throw std::runtime_error("connection reset");
    return Verdict::succeeded(reservation->second);
  }
};

std::string setting(const char* name, const std::string& otherwise) {
  return std::getenv(name) != nullptr ? std::getenv(name) : otherwise;
}

Json post(const std::string& url, const std::string& key, const Json& body) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"),
                        ("Authorization: Bearer " + key).c_str()),
      curl_slist_free_all);
  std::string reply;
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_NOPROXY, "127.0.0.1");
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_COPYPOSTFIELDS, body.dump().c_str());
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 120L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(
      curl.get(), CURLOPT_WRITEFUNCTION, +[](char* data, std::size_t, std::size_t size, void* out) {
        static_cast<std::string*>(out)->append(data, size);
        return size;
      });
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK)
    throw std::runtime_error(curl_easy_strerror(code));
  return Json::parse(reply);
}

bool converse(opledger::Ledger& ledger, const std::string& url, const std::string& key) {
  const opledger::Context context{.actor = "u_31", .request = "req_88"};
  Json messages = Json::array(
      {Json::object({{"role", "user"},
                     {"content", "Show me the stock of SKU-17 and SKU-28, and reserve one of whichever there is."}})});
  for (int turn = 0; turn < turns_max; ++turn) {
    const Json response =
        post(url + "/chat/completions", key,
             Json::object({{"model", setting("OPENAI_MODEL", "gpt-4.1-mini")},
                           {"messages", messages},
                           {"tools", ledger.tools("openai-chat")["tools"]},
                           {"response_format", ledger.output_format("cards", "openai-chat")["format"]}}));
    const Json ran = ledger.turn("openai-chat", response, context);
    for (const auto& item : ran["items"].items()) messages.push(item);
    for (const auto& answer : ran["answers"].items()) std::cout << "tool: " << answer.dump() << '\n';
    if (ran["status"].is("ok")) continue;

    const Json checked = ledger.check_output("cards", "openai-chat", response, context);
    if (checked["ok"].is_true()) {
      std::cout << "The record backs this answer:\n" << checked["object"].pretty() << '\n';
      return true;
    }
    messages.push(Json::object(
        {{"role", "user"}, {"content", "That does not agree with the tool results. Answer again. " + checked.dump()}}));
  }
  return false;
}

}  // namespace

int main() {
  std::string store = std::filesystem::temp_directory_path() / "agent-XXXXXX";
  if (mkdtemp(store.data()) == nullptr) return 1;
  Warehouse warehouse;
  bool is_backed = false;
  try {
    auto ledger =
        opledger::open({.store = store,
                        .tools = {{.name = "lookup_stock",
                                   .parameters = "{type: object, required: [sku], properties: {sku: {type: string}}}",
                                   .more = "read_only: true",
                                   .functions = {.send = Warehouse::look_up}},
                                  {.name = "reserve_stock",
                                   .parameters = "{type: object, required: [sku, quantity], properties: {sku: {type: "
                                                 "string}, quantity: {type: integer}}}",
                                   .provider = {.key_lifetime = std::chrono::hours(24)},
                                   .functions = {.send = [&](const Op& op) { return warehouse.reserve(op); }}}},
                        .more = outputs});
    if (const std::string key = setting("OPENAI_API_KEY", ""); !key.empty()) {
      is_backed = converse(ledger, setting("OPENAI_BASE_URL", "https://api.openai.com/v1"), key);
    } else {
      std::cout << "OPENAI_API_KEY is not set, so a scripted model on loopback plays the part.\n";
      is_backed = converse(ledger, ScriptedModel().url, "none");
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  std::filesystem::remove_all(store);
  std::cout << "Reservations at the warehouse: " << warehouse.reservations.size() << '\n';
  return is_backed && warehouse.reservations.size() == 1 ? 0 : 1;
}
