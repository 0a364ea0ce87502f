#include "model/claims.hpp"

#include "audit/listing.hpp"
#include "base/background.hpp"
#include "base/crypto.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t operations_max = 10'000, claims_max = 10'000, differences_max = 1000;

void check_count(std::size_t claims) {
  if (claims > claims_max)
    throw Error(Code::too_large, concat("At most ", claims_max, " claims can be checked at once."));
}

struct Difference {
  std::string field;
  Json claimed;
  Json recorded;
};

void compare_subset(const std::string& field, const Json& claimed, const Json& recorded,
                    std::vector<Difference>& differences) {
  if (differences.size() >= differences_max) return;
  if (claimed.is_object() && (recorded.is_object() || recorded.is_null())) {
    for (const auto& [name, member] : claimed.members())
      compare_subset(excerpt(concat(field, '.', name), place_bytes_max), member, recorded[name], differences);
  } else if (claimed.is_array() && recorded.is_array() && claimed.items().size() == recorded.items().size()) {
    for (std::size_t i = 0; i < claimed.items().size(); ++i)
      compare_subset(concat(field, '.', i), claimed.items()[i], recorded.items()[i], differences);
  } else if (canonical_form(claimed) != canonical_form(recorded)) {
    differences.push_back({field, claimed, recorded});
  }
}

struct Fit {
  const Operation* operation = nullptr;
  std::vector<Difference> differences;
  std::tuple<std::size_t, std::size_t, bool> rank{SIZE_MAX, 0, false};  // Lower is closer.
};

Fit fit_of(const Claim& claim, const Operation& op, bool is_covered) {
  Fit fit{&op};
  const auto compare_text = [&](const std::string& field, const std::string& claimed, std::string_view recorded) {
    if (!claimed.empty() && claimed != recorded)
      fit.differences.push_back({field, claimed, recorded.empty() ? Json() : Json(recorded)});
  };
  compare_text("tool", claim.tool, op.tool);
  compare_text("outcome_id", claim.outcome_id, op.outcome_id);
  if (!claim.arguments.is_null()) compare_subset("arguments", claim.arguments, op.arguments, fit.differences);
  const std::size_t about_the_call = fit.differences.size();
  compare_text("status", claim.status, name_of(op.status));
  if (!claim.result.is_null()) compare_subset("result", claim.result, op.result, fit.differences);
  fit.rank = {about_the_call, fit.differences.size(), is_covered};
  return fit;
}

Task<std::vector<Operation>> all_matching(Engine& engine, const Caller& caller, Filter filter) {
  Listing listing(engine, caller, std::move(filter));
  std::vector<Operation> operations;
  for (auto op = co_await listing.next(); op; op = co_await listing.next()) {
    if (operations.size() == operations_max)
      throw Error(Code::too_large, concat("More than ", operations_max, " operations answered this request."));
    op->tool = engine.catalog().tool_of(*op)->name;
    operations.push_back(std::move(*op));
  }
  co_return operations;
}

// From a copy, so that the operation's arguments stay packed.
std::string meaning_of(const Operation& op) { return sha256_hex({op.tool, canonical_form(packed(op.arguments))}); }

// What it takes to compare something with each of them.
std::size_t effort_for(const std::vector<Operation>& operations, std::size_t other_bytes = 0) {
  std::size_t bytes = 0;
  for (const auto& op : operations)
    bytes += 64 + other_bytes + op.arguments.size_in_bytes() + op.result.size_in_bytes();
  return bytes;
}

class Checker {
 public:
  Checker(std::set<std::string> reading_tools, std::vector<Operation> of_request)
      : reading_tools_(std::move(reading_tools)), of_request_(std::move(of_request)) {
    for (const auto& op : of_request_) by_call_[meaning_of(op)].push_back(&op);
  }

  void check(const Claim& claim, const std::vector<Operation>& by_id) {
    const bool has_id = !claim.operation_id.empty() || !claim.outcome_id.empty();
    Fit best;
    for (const auto& op : has_id ? by_id : of_request_) {
      if (!has_id && !claim.tool.empty() && claim.tool != op.tool) continue;
      if (Fit fit = fit_of(claim, op, covered_.contains(call_of(op))); fit.rank < best.rank) best = std::move(fit);
    }
    Json check = Json::object({{"ok", best.operation != nullptr && best.differences.empty()}});
    check.add("place", claim.place);
    if (best.operation == nullptr) {
      check.add("reason",
                has_id ? "No operation of this tenant has that id." : "No such call was made for this request.");
    } else {
      check.add("operation_id", best.operation->id);
      if (has_id || std::get<0>(best.rank) == 0) ++covered_[call_of(*best.operation)];
      if (!best.differences.empty()) explain(check, best.differences);
    }
    add(std::move(check));
  }

  Json finish(const std::vector<std::string>& complete) {
    Json omitted = Json::array();
    std::set<std::string> seen;
    for (const auto& op : of_request_) {
      const std::string call = call_of(op);
      if (is_overtaken(op) || !seen.insert(call).second) continue;
      const int times = covered_[call];
      if (times == 0) omitted.push(summary_of(op));
      if (times == 1 || !contains(complete, op.tool)) continue;
      const std::string reason = concat("The call ", op.tool, ' ', excerpt(op.arguments.dump()),
                                        times == 0 ? " is left out." : " is reported more than once.");
      add(Json::object({{"ok", false}, {"operation_id", op.id}, {"reason", reason}}));
    }
    return Json::object({{"ok", all_hold_}, {"checks", checks_}, {"omitted", omitted}});
  }

 private:
  // Reading one thing twice is one call. Each write is its own.
  [[nodiscard]] std::string call_of(const Operation& op) const {
    return reading_tools_.contains(op.tool) ? meaning_of(op) : op.id;
  }

  // A write that failed and was then asked for again needs no mention of its own.
  [[nodiscard]] bool is_overtaken(const Operation& op) const {
    return op.status == Status::failed && by_call_.at(meaning_of(op)).front() != &op;
  }

  static Json summary_of(const Operation& op) {
    Json summary = Json::object({{"operation_id", op.id}, {"tool", op.tool}, {"status", name_of(op.status)}});
    summary.add("arguments", op.arguments);
    summary.add("outcome_id", op.outcome_id);
    return summary;
  }

  static void explain(Json& check, const std::vector<Difference>& differences) {
    Json listed = Json::array();
    std::vector<std::string> sentences;
    for (const auto& [field, claimed, recorded] : differences) {
      listed.push(Json::object({{"field", field}, {"claimed", claimed}, {"recorded", recorded}}));
      sentences.push_back(
          concat(field, " is ", excerpt(recorded.dump()), " in the record, not ", excerpt(claimed.dump()), "."));
    }
    check.add("reason", join(sentences, " "));
    check.add("differences", std::move(listed));
  }

  void add(Json check) {
    all_hold_ = all_hold_ && check["ok"].is_true();
    checks_.push(std::move(check));
  }

  std::set<std::string> reading_tools_;
  std::vector<Operation> of_request_;  // Newest first.
  std::map<std::string, std::vector<const Operation*>> by_call_;
  std::map<std::string, int> covered_;
  Json checks_ = Json::array();
  bool all_hold_ = true;
};

}  // namespace

std::vector<Claim> read_claims(const Field& list) {
  check_count(list.json().items().size());
  std::vector<Claim> claims;
  for (const auto& field : list.list()) {
    field.allow_only({"operation_id", "outcome_id", "tool", "status", "arguments", "result"});
    claims.push_back({field["operation_id"].text(), field["outcome_id"].text(), field["tool"].text(),
                      field["status"].text("succeeded"), field["arguments"].json(), field["result"].json()});
    if (!status_named(claims.back().status)) field["status"].refuse("is not the name of a state.");
  }
  return claims;
}

Task<Json> check_claims(Engine& engine, const Caller& caller, Context context, std::vector<Claim> claims,
                        std::vector<std::string> complete) {
  check_count(claims.size());
  if (!complete.empty() && context.request.empty())
    throw Error(Code::bad_request,
                "context.request is required, since this output must cover all of a request's calls.");
  const std::string tenant = caller.tenant_for(context);
  Sealer sealer(engine);
  co_await sealer.catch_up();
  std::vector<Operation> of_request;
  const Filter by_request{.tenant = tenant, .request = context.request};
  if (!context.request.empty()) of_request = co_await all_matching(engine, caller, by_request);

  std::set<std::string> reading_tools;
  for (const auto& tool : engine.catalog().tools(std::vector{tenant})) {
    if (tool->read_only) reading_tools.insert(tool->name);
  }
  const std::size_t effort = effort_for(of_request), count = of_request.size();
  const auto make = [&] { return std::make_shared<Checker>(std::move(reading_tools), std::move(of_request)); };
  const auto checker = co_await compute_by_size(engine.loop(), effort, make);
  for (auto& claim : claims) {
    if (const auto tool = engine.catalog().find(claim.tool, tenant)) claim.tool = tool->name;
    std::vector<Operation> by_id;
    if (!claim.operation_id.empty()) {
      auto op = co_await read_operation(engine.store(), claim.operation_id);
      if (op) op->tool = engine.catalog().tool_of(*op)->name;
      if (op && op->tenant == tenant) by_id.push_back(std::move(*op));
    } else if (!claim.outcome_id.empty()) {
      const Filter by_outcome{.tenant = tenant, .outcome_id = claim.outcome_id};
      by_id = co_await all_matching(engine, caller, by_outcome);
    }
    const std::size_t claimed = claim.arguments.size_in_bytes() + claim.result.size_in_bytes();
    const bool has_id = !claim.operation_id.empty() || !claim.outcome_id.empty();
    const auto check = [&] {
      checker->check(claim, by_id);
      return true;
    };
    co_await compute_by_size(engine.loop(), has_id ? effort_for(by_id, claimed) : effort + count * claimed, check);
    co_await engine.loop().yield();
  }
  const auto finish = [&] { return packed(checker->finish(complete)); };
  co_return co_await compute_by_size(engine.loop(), effort + 64 * claims.size(), finish);
}

}  // namespace opledger
