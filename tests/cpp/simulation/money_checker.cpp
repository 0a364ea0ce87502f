// Judges the provider's true effects by the shop's rules: its caps, approvals and pauses.

#include "simulation/simulation.hpp"

namespace opledger::testing {
namespace {

// An attempt that was recorded just before a pause takes this long, at most, to reach a worker.
constexpr Duration hand_over_time = 100ms;

}  // namespace

void Simulation::check_not_paused(const Bindings& request, Duration time_left) {
  const Duration began = dice_.now() + time_left - declared(request.tool).first.timeout;
  for (const std::string& covered : {std::string(), first_name(request.tool)}) {
    const auto pause = paused_since_.find(covered);
    if (pause != paused_since_.end() && began > pause->second + hand_over_time)
      violation(request.arguments["order"].text(), request.operation_id + " was sent under a pause.");
  }
}

std::optional<Duration> Simulation::approved_at(const std::string& operation_id, std::size_t approvers) const {
  const auto given = approvals_.find(operation_id);
  if (given == approvals_.end() || given->second.size() < approvers) return std::nullopt;
  std::multiset<Duration> times;
  for (const auto& approval : given->second) times.insert(approval.second);
  return *std::next(times.begin(), static_cast<int>(approvers) - 1);
}

// Whether a caller had been told, before `wish` was first asked for, of a write on the account that was still awaiting
// approval, or denied, at `until`.
Task<bool> Simulation::was_held_up(Engine& engine, const Account& account, const Wish& wish, Duration until) {
  for (const Wish* other : account.wishes) {
    for (const auto& told : other->told) {
      if (told.answer.status != Status::awaiting_approval || told.at >= wish.began) continue;
      if (approved_at(told.answer.operation_id, 1).value_or(Duration::max()) <= until) continue;
      const auto op = co_await read_operation(engine.store(), told.answer.operation_id);
      if (op && op->status != Status::failed) co_return true;
    }
  }
  co_return false;
}

Task<> Simulation::check_money(Engine& engine) {
  std::map<std::string, std::size_t> writes;
  for (const auto& [name, account] : accounts_) {
    std::int64_t paid = 0, unapproved = 0;
    for (const Wish* wish : account.wishes) {
      const auto wrong = [&](const auto&... pieces) { violation(wish->order, concat(pieces...)); };
      const MoneyRules& rules = money_rules_.at(wish->tool);
      for (const Effect* effect : world_.provider.effects_on(wish->order)) {
        const auto approved = approved_at(effect->reference, rules.approvers);
        if (!approved && effect->amount > approval_above) wrong(effect->id, " lacks an approval.");
        const bool is_held_up = co_await was_held_up(engine, account, *wish, effect->made_at);
        if (!approved && is_held_up) wrong(effect->id, " went past a write on its account that was not approved.");
        if (account.closes_at < approved.value_or(wish->began)) wrong(effect->id, " was made for a closed account.");

        const auto op = co_await read_operation(engine.store(), effect->reference);
        if (effect->fails || (op && op->status == Status::reversed)) continue;
        paid += effect->amount;
        unapproved += approved ? 0 : effect->amount;
        if (paid > account.total) wrong(name, " was paid ", paid, " of ", account.total, ".");
        if (rules.sums_approvals && unapproved > approval_above) wrong(name, " was paid ", unapproved, " unapproved.");
        if (++writes[wish->tool] > rules.writes_max) wrong(wish->tool, " passed its ", rules.writes_max, " writes.");
      }
    }
  }
}

}  // namespace opledger::testing
