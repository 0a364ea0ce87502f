#include "api/api.hpp"
#include "audit/export.hpp"
#include "audit/totals.hpp"

namespace opledger {
namespace {

// `own` is the one parameter that the route takes beside the filters.
Filter read_filter(const Visit& visit, std::string_view own = "limit") {
  const Json json = visit.request.query();
  const Field query(json);
  query.allow_only({"tenant", "tool", "status", "resource", "actor", "request", "call_id", "outcome_id", "since",
                    "until", "limit", "cursor", own});
  Filter filter{.tenant = query["tenant"].text(),
                .tool = query["tool"].text(),
                .resource = query["resource"].text(),
                .actor = query["actor"].text(),
                .request = query["request"].text(),
                .call_id = query["call_id"].text(),
                .outcome_id = query["outcome_id"].text(),
                .limit = query["limit"].integer(Filter().limit, 1, 1000),
                .cursor = query["cursor"].text()};
  if (query["status"]) {
    filter.status =
        status_named(query["status"].one_of({"awaiting_approval", "queued", "sending", "unknown", "needs_review",
                                             "pending", "succeeded", "failed", "denied", "reversed"}));
  }
  if (query["since"]) filter.since = parse_moment(query["since"].text(), visit.engine.loop.now().wall);
  if (query["until"]) filter.until = parse_moment(query["until"].text(), visit.engine.loop.now().wall);
  if (!filter.tenant.empty()) (void)visit.caller.tenant_for({.tenant = filter.tenant});
  return filter;
}

Task<ServerResponse> get_operation(Visit& visit) {
  const std::string cursor = visit.request.query()["cursor"].string();
  co_return json_response(co_await show_operation(visit.engine, visit.caller, visit.names[0], cursor));
}
Task<ServerResponse> get_operations(Visit& visit) {
  co_return json_response(co_await list_operations(visit.engine, visit.caller, read_filter(visit)));
}
Task<ServerResponse> get_events(Visit& visit) {
  co_return json_response(co_await list_events(visit.engine, visit.caller, read_filter(visit)));
}
Task<ServerResponse> get_alerts(Visit& visit) {
  co_return json_response(co_await list_alerts(visit.engine, visit.caller, read_filter(visit)));
}
Task<ServerResponse> get_status(Visit& visit) { co_return json_response(co_await visit.node.status(visit.caller)); }

Task<ServerResponse> get_totals(Visit& visit) {
  const std::string names = visit.request.query()["by"].string();
  std::vector<std::string> by;
  for (const auto name : split(names, ',')) by.emplace_back(trimmed(name));
  co_return json_response(co_await totals(visit.engine, visit.caller, read_filter(visit, "by"), std::move(by)));
}

Task<ServerResponse> get_export(Visit& visit) {
  const Json query = visit.request.query();
  const std::string format = Field(query)["format"].text("jsonl");
  const auto caller = std::make_shared<Caller>(visit.caller);
  const std::shared_ptr<Export> source =
      co_await begin_export(visit.engine, *caller, format, read_filter(visit, "format"));
  ServerResponse response{.content_type = format == "csv" ? "text/csv; charset=utf-8" : "application/x-ndjson"};
  if (const auto lines = source->lines()) response.headers.emplace_back("Opledger-Lines", std::to_string(*lines));
  response.stream = [caller, source] { return source->next_piece(); };
  co_return response;
}

Task<ServerResponse> get_verify(Visit& visit) {
  const Json query = visit.request.query();
  Field(query).allow_only({"head"});
  co_return json_response(co_await verify_store(visit.engine, query["head"].string()));
}

Task<ServerResponse> get_metrics(Visit& visit) {
  const Json status = co_await visit.node.status(visit.caller);
  co_return ServerResponse{.body = visit.node.metrics.render(status), .content_type = "text/plain; version=0.0.4"};
}

}  // namespace

std::vector<Route> audit_routes() {
  using Needs = Route::Needs;
  return {{"GET", "/v1/operations/*", Needs::caller_or_auditor, get_operation},
          {"GET", "/v1/operations", Needs::auditor, get_operations},
          {"GET", "/v1/events", Needs::auditor, get_events},
          {"GET", "/v1/totals", Needs::auditor, get_totals},
          {"GET", "/v1/status", Needs::auditor, get_status},
          {"GET", "/v1/alerts", Needs::auditor, get_alerts},
          {"GET", "/v1/export", Needs::auditor, get_export},
          {"GET", "/v1/verify", Needs::auditor_of_all, get_verify},
          {"GET", "/metrics", Needs::auditor_of_all, get_metrics}};
}

}  // namespace opledger
