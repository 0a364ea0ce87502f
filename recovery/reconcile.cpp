#include "reconcile.hpp"

#include "audit/listing.hpp"
#include "engine/engine.hpp"

namespace opledger {
namespace {

constexpr Duration listing_timeout = 30min;

Status status_of(const Verdict& verdict) { return status_named(name_of(verdict.kind)).value_or(Status::unknown); }

bool had_effect(Status status) { return status == Status::succeeded || status == Status::pending; }

class Discrepancies {
 public:
  void add(std::string_view kind, const Operation* op, const std::string& outcome_id, const std::string& detail) {
    Json finding = Json::object({{"kind", kind}});
    if (op != nullptr) finding.add("operation_id", op->id);
    finding.add("outcome_id", outcome_id);
    finding.add("detail", detail);
    findings.push(std::move(finding));
    if (op != nullptr) disputed.insert(op->id);
  }

  void compare(const Found& found, const std::optional<Operation>& op) {
    const std::string& id = found.verdict.outcome_id;
    const Status theirs = status_of(found.verdict);
    if (!op) {
      if (theirs != Status::failed) add("unknown_effect", nullptr, id, "The provider has it, and the ledger does not.");
    } else if (!op->outcome_id.empty() && op->outcome_id != id) {
      if (had_effect(theirs))
        add("duplicate", &*op, id, concat("It carries the id of an operation whose outcome is ", op->outcome_id, "."));
    } else {
      seen.insert(op->id);
      // A provider need not know that another tool has undone its object.
      if (theirs != op->status && op->undone_by.empty()) {
        add("state_differs", &*op, id,
            concat("The provider has it as ", name_of(theirs), ", and the ledger as ", name_of(op->status), "."));
      }
      if (!found.amount.empty() && !op->amount.empty() && Decimal::parse(found.amount) != Decimal::parse(op->amount)) {
        add("amount_differs", &*op, id,
            concat("The provider has ", excerpt(found.amount, 60), ", and the ledger ", op->amount, "."));
      }
    }
  }

  Json findings = Json::array();
  std::set<std::string> seen, disputed;
};

}  // namespace

Task<Json> reconcile(Engine& engine, const Caller& caller, Reconciliation wanted) {
  const auto tool = engine.catalog().find_configured(wanted.tool);
  if (!tool || !tool->listing)
    throw Error(Code::bad_request, concat("There is no tool \"", excerpt(wanted.tool, 80), "\" with a `listing`."));
  Filter filter{.tenant = wanted.tenant, .tool = wanted.tool, .since = wanted.since};
  const std::string tenant = caller.tenant_for({.tenant = wanted.tenant});
  const Instant began = engine.loop().now();
  Job job{.bindings = {.tool = tool->name,
                       .context = {.tenant = tenant},
                       .since = wanted.since,
                       .tenant_values = engine.tenant_values(tenant)},
          .deadline = began.steady + listing_timeout};
  const Findings listed = co_await tool->listing->find(std::move(job));
  if (!listed.error.empty())
    throw Error(Code::wrong_state, "The provider's listing broke off, so nothing was compared. " + listed.error);

  Sealer sealer(engine);
  co_await sealer.catch_up();
  Discrepancies discrepancies;
  std::set<std::string> outcome_ids;
  for (const auto& found : listed.found) {
    if (found.verdict.outcome_id.empty())
      throw Error(Code::wrong_state, "The listing has an object that cannot be read. " + found.verdict.message);
    if (!outcome_ids.insert(found.verdict.outcome_id).second) continue;
    const Filter by_outcome{.tenant = wanted.tenant, .tool = wanted.tool, .outcome_id = found.verdict.outcome_id};
    Listing owners(engine, caller, by_outcome);
    auto op = co_await owners.next();
    if (!op) op = co_await read_operation(engine.store(), found.operation_id);
    const bool is_anothers = op && (!engine.catalog().is_same_tool(op->tool, wanted.tool, op->tenant) ||
                                    (!wanted.tenant.empty() && op->tenant != tenant));
    const bool is_too_old = !op && found.created_at && *found.created_at < wanted.since;
    if (!is_anothers && !is_too_old) discrepancies.compare(found, op);
  }

  std::int64_t recorded = 0;
  Listing ours(engine, caller, filter);
  for (auto op = co_await ours.next(); op; op = co_await ours.next()) {
    ++recorded;
    const bool could_be_listed = op->updated_at + tool->provider.read_lag <= began.wall;
    if (op->took_effect() && could_be_listed && !discrepancies.seen.contains(op->id)) {
      discrepancies.add("missing_effect", &*op, op->outcome_id,
                        "The ledger has it, and the provider's listing does not.");
    }
  }
  if (wanted.apply) {
    for (const auto& id : discrepancies.disputed) co_await engine.nudge(wanted.tool, id);
  }
  co_return Json::object({{"ok", discrepancies.findings.items().empty()},
                          {"tool", wanted.tool},
                          {"since", format_time(wanted.since)},
                          {"listed", outcome_ids.size()},
                          {"recorded", recorded},
                          {"findings", discrepancies.findings}});
}

}  // namespace opledger
