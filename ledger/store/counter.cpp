#include "store/counter.hpp"

#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

// A counter is {"slot": [count, amount], …}.
Json slots_in_window(const std::string& counter, const Addition& addition) {
  Json slots = counter.empty() ? Json::object() : parse_stored(counter);
  std::erase_if(slots.edit_members(),
                [&](const Json::Member& slot) { return parse_integer(slot.first) < addition.oldest_slot; });
  return slots;
}

std::int64_t count_in(const Json& slot) { return slot.at("/0").integer().value_or(0); }
Decimal amount_in(const Json& slot) { return Decimal::from(slot.at("/1")).value_or(Decimal()); }

}  // namespace

std::optional<std::string> added(const std::string& counter, const Addition& addition) {
  Json slots = slots_in_window(counter, addition);
  const std::string name = std::to_string(addition.slot);
  const Json& slot = slots[name];
  // A share that has left the window cannot be given back.
  if (addition.count < 0 && slot.is_null()) return slots.dump();
  if (addition.count != 0)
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

Addition less_room(Addition addition, const std::string& other_counter) {
  const Json slots = slots_in_window(other_counter, addition);
  for (const auto& [name, slot] : slots.members()) {
    if (addition.max_count) *addition.max_count -= count_in(slot);
    if (addition.max_amount) addition.max_amount = *addition.max_amount + -amount_in(slot);
  }
  return addition;
}

}  // namespace opledger
