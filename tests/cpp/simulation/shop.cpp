// A shop with rules about money: orders that share an account, people who approve, and an operator who pauses.

#include "pauses.hpp"
#include "simulation/simulation.hpp"

namespace opledger::testing {
namespace {

constexpr int approvers_in_all = 3;

}  // namespace

void Simulation::add_money_rules(Json& tool, const std::string& name) {
  const MoneyRules rules{.approvers = dice_.chance(40) ? 2U : 1U,
                         .sums_approvals = dice_.chance(50),
                         .writes_max = (4 + dice_.random() % 12) * weather_.wishes / 200,
                         .has_facts = dice_.chance(70)};
  money_rules_[name] = rules;
  tool.set("resource", "${args.account}");
  const Json total = rules.has_facts ? Json("${facts.total}") : Json(limit_per_order);
  tool.set("limits", Json::array({Json::object({{"per", "resource"}, {"max_amount", total}}),
                                  Json::object({{"per", "tenant"}, {"max_count", rules.writes_max}})}));
  Json& approval = *tool.find("approval");
  approval.set("approvers", rules.approvers);
  if (rules.sums_approvals) approval.set("per", "resource");
  if (dice_.chance(30)) approval.set("expires_after", "90s");
  if (dice_.chance(25)) tool.set("similar", "2m");
  if (weather_.has_incidents && dice_.chance(30)) tool.set("pause_on", Json::strings({"needs_review"}));
  if (!rules.has_facts) return;
  tool.set("facts",
           Json::object({{"caller", tool["send"].is("caller")}, {"require", Json::object({{"/state", "open"}})}}));
}

void Simulation::open_account(Wish& wish) {
  const auto rules = money_rules_.find(wish.tool);
  if (rules == money_rules_.end()) return;
  const int accounts_per_tool = std::max(weather_.wishes / 50, 1);
  const std::string name = concat(wish.tool, '/', dice_.random() % accounts_per_tool);
  Account account{.total = limit_per_order};
  if (rules->second.has_facts) account.total = 600 * static_cast<std::int64_t>(1 + dice_.random() % 6);
  if (rules->second.has_facts && dice_.chance(30)) account.closes_at = dice_.between(0ms, 10min);
  accounts_.try_emplace(name, account).first->second.wishes.push_back(&wish);
  wish.arguments.set("account", name);
}

Verdict Simulation::read_account(const Bindings& request) {
  if (!is_calm_ && dice_.chance(weather_.fault_percent)) return Verdict::unknown("The shop is down.");
  const Account& account = accounts_.at(request.arguments["account"].string());
  return as_facts(
      Json::object({{"total", account.total}, {"state", dice_.now() < account.closes_at ? "open" : "closed"}}));
}

Task<> Simulation::decide_approval(std::string operation_id) {
  for (bool is_waiting = true; is_waiting;) {
    co_await world_.outside.sleep(dice_.between(1s, 2min));
    const Verb verb = dice_.chance(70) ? Verb::approve : Verb::deny;
    const Caller approver{.token = concat("approver ", weather_.has_money ? dice_.random() % approvers_in_all : 0)};
    if (verb == Verb::approve) approvals_[operation_id].try_emplace(approver.token, dice_.now());
    const std::function<Task<Answer>(Engine&)> decide = [&](Engine& engine) {
      return engine.rule(approver, verb, operation_id, {});
    };
    try {
      const auto answer = co_await world_.ask(any_node(), decide);
      is_waiting = answer && answer->status == Status::awaiting_approval;
    } catch (const Error& error) {
      note(concat("*: the approval of ", operation_id, " is refused: ", error.what()));
      is_waiting = false;
    }
  }
  under_review_.erase("approve " + operation_id);
}

// It goes on resuming in the calm, since a tool may pause itself, and a restore may bring a pause back.
Task<> Simulation::pause_and_resume() {
  for (;;) {
    co_await world_.outside.sleep(dice_.between(1s, dice_.chance(15) ? 6min : 1min));
    const bool pauses = !is_calm_ && dice_.chance(55);
    Pause asked;
    if (pauses && dice_.chance(70)) asked.tool = any_tool().first;
    if (pauses && dice_.chance(30)) asked.tenant = "default";
    const std::string covered = asked.tool.empty() ? "" : first_name(asked.tool);
    if (!pauses) paused_since_.clear();
    const int restores = restores_;
    const std::function<Task<Json>(Engine&)> work = [&](Engine& engine) {
      return pauses ? pause_writes(engine, operator_, asked) : resume_writes(engine, operator_, asked);
    };
    try {
      const auto reply = co_await world_.ask(any_node(), work);
      if (reply) note(concat("*: the pauses are ", (*reply)["paused"].dump()));
      if (reply && pauses && restores == restores_) paused_since_.try_emplace(covered, dice_.now());
    } catch (const Error& error) {
      note(concat("*: a pause or a resume is refused: ", error.what()));
    }
  }
}

}  // namespace opledger::testing
