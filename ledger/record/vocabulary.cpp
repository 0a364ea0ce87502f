// The names and JSON shapes of the public value types.

#include <array>

#include "opledger/call.hpp"

namespace opledger {
namespace {

constexpr std::array<std::string_view, 11> status_names{
    "awaiting_approval", "queued", "sending", "unknown",  "needs_review", "pending",
    "succeeded",         "failed", "denied",  "reversed", "refused"};

}  // namespace

std::string_view name_of(Status status) { return status_names.at(static_cast<std::size_t>(status)); }

std::optional<Status> status_named(std::string_view name) {
  for (std::size_t i = 0; i < status_names.size(); ++i) {
    if (status_names[i] == name) return static_cast<Status>(i);
  }
  return std::nullopt;
}

std::string_view name_of(Code code) {
  constexpr std::array<std::string_view, 21> names{"bad_request",
                                                   "unauthorized",
                                                   "forbidden",
                                                   "unknown_tool",
                                                   "not_found",
                                                   "resource_busy",
                                                   "wrong_state",
                                                   "invalid_arguments",
                                                   "call_id_conflict",
                                                   "conflict",
                                                   "limit_exceeded",
                                                   "too_large",
                                                   "overloaded",
                                                   "store_unavailable",
                                                   "bad_configuration",
                                                   "precondition_failed",
                                                   "facts_unavailable",
                                                   "similar",
                                                   "paused",
                                                   "hold_lapsed",
                                                   "request_undone"};
  return names.at(static_cast<std::size_t>(code));
}

std::string_view name_of(Verdict::Kind kind) {
  constexpr std::array<std::string_view, 6> names{"succeeded",   "pending", "failed",
                                                  "retry_later", "unknown", "reversed"};
  return names.at(static_cast<std::size_t>(kind));
}

Verdict Verdict::succeeded(std::string outcome_id, Json result) {
  return {.kind = Kind::succeeded, .outcome_id = std::move(outcome_id), .result = std::move(result)};
}
Verdict Verdict::pending(std::string outcome_id, Json result) {
  return {.kind = Kind::pending, .outcome_id = std::move(outcome_id), .result = std::move(result)};
}
Verdict Verdict::failed(std::string message) { return {.kind = Kind::failed, .message = std::move(message)}; }
Verdict Verdict::retry_later(std::string message, Duration after) {
  return {.kind = Kind::retry_later, .message = std::move(message), .retry_after = after};
}
Verdict Verdict::unknown(std::string message) { return {.kind = Kind::unknown, .message = std::move(message)}; }

Json Answer::to_json() const {
  Json json;
  if (!item.is_null()) json.set("item", item);
  json.add("ok", ok);
  json.add("status", name_of(status));
  if (status != Status::refused) json.add("replayed", replayed);
  json.add("operation_id", operation_id);
  json.add("outcome_id", outcome_id);
  json.add("result", result);
  json.add("lapses_at", lapses_at);
  Json::Array answers;
  for (const auto& each : items) answers.push_back(each.to_json());
  if (!answers.empty()) json.add("items", std::move(answers));
  if (found) json.add("found", *found);
  json.add("source", source);
  json.add("read_at", read_at);
  if (!ignored_changes.empty()) json.add("ignored_changes", Json::strings(ignored_changes));
  if (error) {
    Json problem = Json::object({{"code", error->code}, {"message", error->message}});
    if (!error->fields.empty()) problem.add("fields", Json::strings(error->fields));
    json.add("error", std::move(problem));
  }
  json.add("message", message);
  return json;
}

}  // namespace opledger
