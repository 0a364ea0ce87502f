#include "audit/export.hpp"
#include "audit/totals.hpp"
#include "rehearsal/watched.hpp"
#include "server/api/api.hpp"

namespace opledger {
namespace {

// `own` is the one parameter that the route takes beside the filters.
Filter read_filter(const ApiRequest& asked, std::string_view own = "limit") {
  const Json json = asked.http.query();
  const Field query(json);
  query.allow_only({"tenant", "tool", "status", "resource", "actor", "request", "call_id", "outcome_id", "since",
                    "until", "limit", "cursor", "outstanding", own});
  Filter filter{.tenant = query["tenant"].text(),
                .tool = query["tool"].text(),
                .resource = query["resource"].text(),
                .actor = query["actor"].text(),
                .request = query["request"].text(),
                .call_id = query["call_id"].text(),
                .outcome_id = query["outcome_id"].text(),
                .limit = query["limit"].integer(Filter().limit, 1, 1000),
                .cursor = query["cursor"].text(),
                .outstanding = query["outstanding"].text()};
  if (query["status"]) {
    filter.status =
        status_named(query["status"].one_of({"awaiting_approval", "queued", "sending", "unknown", "needs_review",
                                             "pending", "succeeded", "failed", "denied", "reversed"}));
  }
  if (query["since"]) filter.since = parse_moment(query["since"].text(), asked.engine.loop().now().wall);
  if (query["until"]) filter.until = parse_moment(query["until"].text(), asked.engine.loop().now().wall);
  if (!filter.tenant.empty()) (void)asked.caller.tenant_for({.tenant = filter.tenant});
  return filter;
}

Task<ServerResponse> get_operation(ApiRequest& asked) {
  const Json query = asked.http.query();
  const std::string& id = asked.names[0];
  const bool is_approver = asked.token.role == Role::approver;
  if (const auto wait = Field(query)["wait"].duration(); wait && !is_approver)
    co_await asked.engine.await_settling(asked.caller, id, *wait);
  const Json operation = co_await show_operation(asked.engine, asked.caller, id, query["cursor"].string());
  if (is_approver && !operation["status"].is(name_of(Status::awaiting_approval)))
    throw Error(Code::not_found, concat("No operation ", id, " awaits approval."));
  co_return json_response(operation);
}

Task<ServerResponse> get_operations(ApiRequest& asked) {
  Filter filter = read_filter(asked);
  if (asked.token.role == Role::approver) {
    if (filter.status && filter.status != Status::awaiting_approval)
      throw Error(Code::forbidden, "An approver sees only what awaits approval.");
    filter.status = Status::awaiting_approval;
  }
  co_return json_response(co_await list_operations(asked.engine, asked.caller, std::move(filter)));
}

Task<ServerResponse> get_events(ApiRequest& asked) {
  co_return json_response(co_await list_events(asked.engine, asked.caller, read_filter(asked)));
}
Task<ServerResponse> get_alerts(ApiRequest& asked) {
  co_return json_response(co_await list_alerts(asked.engine, asked.caller, read_filter(asked)));
}
Task<ServerResponse> get_status(ApiRequest& asked) {
  co_return json_response(co_await asked.node.status(asked.caller));
}

Task<ServerResponse> get_totals(ApiRequest& asked) {
  const std::string names = asked.http.query()["by"].string();
  std::vector<std::string> by;
  for (const auto name : split(names, ',')) by.emplace_back(trimmed(name));
  co_return json_response(co_await totals(asked.engine, asked.caller, read_filter(asked, "by"), std::move(by)));
}

Task<ServerResponse> get_report(ApiRequest& asked) {
  const Json query = asked.http.query();
  Field(query).allow_only({"tenant", "tool", "since", "until"});
  co_return json_response(co_await rehearsal::report_on_watched(asked.engine, asked.caller, read_filter(asked)));
}

Task<ServerResponse> get_export(ApiRequest& asked) {
  const Json query = asked.http.query();
  const std::string format = Field(query)["format"].text("jsonl");
  const auto caller = std::make_shared<Caller>(asked.caller);
  const std::shared_ptr<Export> source =
      co_await begin_export(asked.engine, *caller, format, read_filter(asked, "format"));
  ServerResponse response{.content_type = format == "csv" ? "text/csv; charset=utf-8" : "application/x-ndjson"};
  if (const auto lines = source->lines()) response.headers.emplace_back("Opledger-Lines", std::to_string(*lines));
  response.stream = [caller, source] { return source->next_piece(); };
  co_return response;
}

Task<ServerResponse> get_verify(ApiRequest& asked) {
  const Json query = asked.http.query();
  Field(query).allow_only({"head"});
  co_return json_response(co_await verify_store(asked.engine, query["head"].string()));
}

Task<ServerResponse> get_metrics(ApiRequest& asked) {
  const Json status = co_await asked.node.status(asked.caller);
  co_return ServerResponse{.body = asked.node.metrics.render(status), .content_type = "text/plain; version=0.0.4"};
}

}  // namespace

std::vector<Route> audit_routes() {
  using Needs = Route::Needs;
  return {{"GET", "/v1/operations/*", Needs::any_token, get_operation},
          {"GET", "/v1/operations", Needs::auditor_or_approver, get_operations},
          {"GET", "/v1/events", Needs::auditor, get_events},
          {"GET", "/v1/totals", Needs::auditor, get_totals},
          {"GET", "/v1/report", Needs::auditor, get_report},
          {"GET", "/v1/status", Needs::auditor, get_status},
          {"GET", "/v1/alerts", Needs::auditor, get_alerts},
          {"GET", "/v1/export", Needs::auditor, get_export},
          {"GET", "/v1/verify", Needs::auditor_of_all, get_verify},
          {"GET", "/metrics", Needs::auditor_of_all, get_metrics}};
}

}  // namespace opledger
