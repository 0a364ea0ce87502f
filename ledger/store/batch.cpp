#include "store/batch.hpp"

#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

// A counter is {"slot": [count, amount], …}. Nothing if the addition would pass a bound.
std::optional<std::string> added(const std::string& counter, const Addition& addition) {
  Json slots = counter.empty() ? Json::object() : parse_stored(counter);
  std::erase_if(slots.edit_members(),
                [&](const Json::Member& slot) { return parse_integer(slot.first) < addition.oldest_slot; });
  const auto count_in = [](const Json& slot) { return slot.at("/0").integer().value_or(0); };
  const auto amount_in = [](const Json& slot) { return Decimal::from(slot.at("/1")).value_or(Decimal()); };

  const std::string name = std::to_string(addition.slot);
  const Json& slot = slots[name];
  // A share that has left the window cannot be given back.
  if (addition.count < 0 && slot.is_null()) return slots.dump();
  slots.set(name,
            Json::array({count_in(slot) + addition.count, Json::number((amount_in(slot) + addition.amount).text())}));

  std::int64_t count = 0;
  Decimal amount;
  for (const auto& member : slots.members()) {
    count += count_in(member.second);
    amount = amount + amount_in(member.second);
  }
  if ((addition.max_count && count > *addition.max_count) || (addition.max_amount && amount > *addition.max_amount))
    return std::nullopt;
  return slots.dump();
}

}  // namespace

CommitResult Batch::add(const Transaction& transaction) {
  for (const auto& [key, version] : transaction.expected) {
    // Nobody can have read what this batch wrote, since it is not durable yet.
    if (written_.contains(key) || read_(key).version != version) return CommitResult::conflict;
  }
  std::unordered_map<std::string, std::string> changed;
  for (const auto& addition : transaction.additions) {
    const auto [counter, is_new] = changed.try_emplace(addition.key);
    if (is_new)
      counter->second = counters_.contains(addition.key) ? counters_.at(addition.key) : read_(addition.key).value;
    auto value = added(counter->second, addition);
    if (!value) return CommitResult::over_limit;
    counter->second = std::move(*value);
  }
  for (auto& [key, value] : changed) counters_[key] = std::move(value);
  for (const auto& write : transaction.writes) {
    writes_.push_back(&write);
    written_.insert(write.key);
  }
  events_.insert(events_.end(), transaction.events.begin(), transaction.events.end());
  return CommitResult::committed;
}

std::int64_t version_of(std::string_view value) {
  return static_cast<std::int64_t>(std::hash<std::string_view>()(value) | 1);
}

}  // namespace opledger
