#include "facts.hpp"

#include "base/text.hpp"
#include "conditions.hpp"
#include "tool/keys.hpp"

namespace opledger {

Json facts_step(const Field& facts) {
  if (facts.json().is("caller")) return facts.json();
  facts.allow_only(config_keys::facts);
  for_each_reference(facts, [](const Reference& reference, const Field& place) {
    if (reference.name.starts_with("op.") || reference.name.starts_with("since"))
      place.refuse(concat("refers to ${", reference.name, "}, but the facts are read before there is an operation."));
  });
  Json step = facts.json();
  step.erase("require");
  if (!facts["caller"].flag()) return step;
  facts.allow_only({"caller", "require"});
  return "caller";
}

void read_requirements(Tool& tool, const Field& require) {
  if (!require) return;
  // A worker declares these too, and must not be able to test the ledger's secrets.
  for_each_reference(require, [](const Reference& reference, const Field& place) {
    if (!reference.is_of_call()) place.refuse("may refer only to ${args.…} and ${context.…}.");
  });
  tool.unmet_condition = [conditions = Conditions(require, false),
                          source = require.json()](const Bindings& bindings) -> std::optional<std::string> {
    // Else a call with no actor would agree with an order that has no customer.
    for (const auto& [place, test] : Field(source).entries()) {
      for (const auto& name : references_in(test)) {
        if (Reference{name}.resolve(bindings).is_null()) return place;
      }
    }
    return conditions.first_unmet(bindings.facts, bindings);
  };
}

Functions as_step(std::function<Json(const Op&)> read_facts) {
  if (!read_facts) return {};
  return {.send = [read = std::move(read_facts)](const Op& op) { return as_facts(read(op)); }};
}

}  // namespace opledger
