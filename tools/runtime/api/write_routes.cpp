// Calls, turns, checks, workers' tasks and providers' notices.

#include "api/api.hpp"
#include "audit/listing.hpp"
#include "engine/calls.hpp"
#include "engine/rulings.hpp"
#include "engine/tasks.hpp"
#include "json/text.hpp"
#include "model/turn.hpp"
#include "rules/answers.hpp"

namespace opledger {
namespace {

constexpr int notices_per_second_max = 100;

Task<ServerResponse> post_call(Visit& visit) {
  Json json = visit.body();
  const Field body(json);
  body.allow_only({"tool", "arguments", "call_id", "context", "wait", "intent_key", "repeat_of", "take_tasks"});
  Call call{.tool = body.required("tool").text(),
            .call_id = body["call_id"].text(),
            .context = read_context(body["context"]),
            .intent_key = body["intent_key"].text(),
            .repeat_of = body["repeat_of"].text(),
            .wait = body["wait"].duration()};
  if (const auto key = find_header(visit.request.headers, "idempotency-key")) {
    if (!call.intent_key.empty() && call.intent_key != *key)
      body["intent_key"].refuse("differs from the Idempotency-Key header.");
    call.intent_key = *key;
  }
  visit.caller.runs_tasks = visit.caller.runs_tasks && body["take_tasks"].flag(true);
  if (Json* arguments = json.find("arguments")) call.arguments = std::move(*arguments);
  Reply reply = co_await run_call(visit.engine, visit.caller, std::move(call));
  co_return answer_response(reply.answer, std::move(reply.task));
}

// An SDK's response may be handed over as the text that it came as.
Json response_in(const Field& body) {
  const Json& response = body.required("response").json();
  return response.is_string() ? parse_json(response.string(), {.keep_duplicates = true}) : response;
}

Task<ServerResponse> post_turn(Visit& visit) {
  const Json json = visit.body();
  const Field body(json);
  body.allow_only({"format", "response", "context", "wait", "skip_unknown"});
  TurnRequest turn{body.required("format").text(), response_in(body), read_context(body["context"]),
                   body["wait"].duration(), body["skip_unknown"].flag()};
  co_return json_response(co_await run_turn(visit.engine, visit.caller, std::move(turn)));
}

Task<ServerResponse> post_check(Visit& visit) {
  const Json json = visit.body();
  const Field body(json);
  body.allow_only({"context", "claims", "output", "format", "response"});
  const Context context = read_context(body["context"]);
  if (body["output"]) {
    if (body["claims"]) body["claims"].refuse("cannot stand beside `output`, which has its own.");
    const Json response = response_in(body);
    const std::string format = body.required("format").text();
    const Output& output = visit.node.output(body["output"].text());
    co_return json_response(co_await output.check(visit.engine, visit.caller, context, format, response));
  }
  std::vector<Claim> claims;
  for (const auto& claim : body.required("claims").list()) claims.push_back(read_claim(claim));
  co_return json_response(
      co_await check_claims(visit.engine, visit.caller, context, std::move(claims), std::vector<std::string>()));
}

Task<ServerResponse> get_tools(Visit& visit) {
  co_return json_response(tool_definitions(visit.engine, visit.request.query()["format"].string()));
}

Task<ServerResponse> get_output(Visit& visit) {
  co_return json_response(visit.node.output(visit.names[0]).setting(visit.request.query()["format"].string()));
}

Task<ServerResponse> put_tool(Visit& visit) {
  const std::string& name = visit.names[0];
  if (const auto tool = visit.engine.find_tool(name); visit.node.is_configured(name) && !tool->send->executor) {
    // The worker may still run it, under the configuration's terms.
    Json refused =
        refusal(Code::forbidden, name + " is in the ledger's configuration, and a worker cannot replace it.").to_json();
    refused.add("runs_in_caller", true);
    co_return json_response(refused, 403);
  }
  if (!visit.request.is_local && visit.node.surroundings.mcp_servers.contains(name.substr(0, name.find(':'))) &&
      contains(name, ":"))
    throw Error(Code::forbidden, name + " belongs to a configured MCP server, and a worker cannot declare it.");
  co_await visit.node.declare(visit.caller, name, visit.body());
  co_return json_response(
      Json::object({{"ok", true}, {"name", name}, {"protection", describe_protection(*visit.engine.find_tool(name))}}));
}

Task<ServerResponse> post_tasks(Visit& visit) {
  const Json json = visit.body();
  const Field body(json);
  body.allow_only({"tools", "wait", "tenant"});
  if (body["tenant"]) visit.caller.tenants = std::vector{visit.caller.tenant_for({.tenant = body["tenant"].text()})};
  const std::vector<std::string> tools = body.required("tools").texts();
  const Duration wait = std::min(body["wait"].duration().value_or(30s), wait_max);
  if (visit.engine.lanes.is_closed()) throw Error(Code::overloaded, "The ledger is shutting down.");
  const Json task = co_await next_task(visit.engine, visit.caller, tools, wait);
  co_return json_response(Json::object({{"task", task}}));
}

Task<ServerResponse> post_report(Visit& visit) {
  const bool is_abandoned = visit.request.query()["abandoned"].is("true");
  Reply reply = co_await report_task(visit.engine, visit.caller, visit.names[0], visit.body(), is_abandoned);
  co_return answer_response(reply.answer, std::move(reply.task));
}

Task<ServerResponse> post_heartbeat(Visit& visit) {
  const bool is_overdue = visit.body()["overdue"].is_true();
  const Extension extension = co_await extend_task(visit.engine, visit.caller, visit.names[0], is_overdue);
  co_return json_response(
      Json::object({{"ok", true}, {"timeout_ms", extension.left.count()}, {"current", extension.is_current}}));
}

// The reply goes on for as long as the client stays, and a private server stays while any such reply does.
// With a task, hanging up before its report says that its worker has died.
Task<ServerResponse> get_attach(Visit& visit) {
  Node& node = visit.node;
  if (visit.engine.lanes.is_closed()) throw Error(Code::overloaded, "The ledger is shutting down.");
  ++node.api->attached;
  const std::shared_ptr<Node> stay(&node, [task_id = visit.request.query()["task"].string()](Node* left) {
    --left->api->attached;
    if (!task_id.empty() && !left->engine->lanes.is_closed())
      left->engine->scope.spawn(abandon_task(*left->engine, task_id));
  });
  ServerResponse response{.content_type = "text/plain"};
  response.stream = [&node, stay, is_present = visit.request.is_present]() -> Task<std::string> {
    while (is_present() && !node.engine->lanes.is_closed()) co_await node.loop.sleep(200ms);
    co_return "";
  };
  co_return response;
}

Task<ServerResponse> post_notice(Visit& visit) {
  const auto tool = visit.engine.find_tool(visit.names[0]);
  if (!tool || !tool->webhook || !secrets_equal(tool->webhook->secret.value({}).text(), visit.names[1]))
    throw Error(Code::not_found, "There is no such webhook.");
  auto& [second, count] = visit.node.api->notices_this_second[tool->name];
  if (const Duration now = visit.engine.loop.now().steady; now - second >= 1s)
    std::tie(second, count) = std::pair(now, 0);
  if (++count > notices_per_second_max)
    throw Error(Code::overloaded, concat("More than ", notices_per_second_max, " notices came in one second."));

  const Json notice = visit.body();
  const auto text_at = [&](const std::string& pointer) { return pointer.empty() ? "" : notice.at(pointer).text(); };
  auto op = co_await read_operation(visit.engine.store, text_at(tool->webhook->operation_id));
  if (const Filter by_outcome{.tool = tool->name, .outcome_id = text_at(tool->webhook->outcome_id)};
      !op && !by_outcome.outcome_id.empty()) {
    Sealer sealer(visit.engine);
    co_await sealer.catch_up();
    const Caller anyone;
    Listing owners(visit.engine, anyone, by_outcome);
    op = co_await owners.next();
  }
  if (op) co_await nudge(visit.engine, tool->name, op->id);
  // The same whether or not it was ours, or the provider would send it again and again.
  co_return json_response(Json::object({{"ok", true}}));
}

}  // namespace

std::vector<Route> write_routes() {
  using Needs = Route::Needs;
  return {{"POST", "/v1/calls", Needs::caller, post_call},
          {"POST", "/v1/turns", Needs::caller, post_turn},
          {"POST", "/v1/checks", Needs::caller, post_check},
          {"GET", "/v1/tools", Needs::caller, get_tools},
          {"GET", "/v1/outputs/*", Needs::caller, get_output},
          {"PUT", "/v1/tools/*", Needs::worker, put_tool},
          {"POST", "/v1/tasks", Needs::worker, post_tasks},
          {"POST", "/v1/tasks/*", Needs::worker, post_report},
          {"POST", "/v1/tasks/*/heartbeat", Needs::worker, post_heartbeat},
          {"GET", "/v1/attach", Needs::worker, get_attach},
          {"POST", "/v1/webhooks/*/*", Needs::nothing, post_notice}};
}

}  // namespace opledger
