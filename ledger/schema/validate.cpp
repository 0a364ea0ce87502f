#include <algorithm>

#include "base/text.hpp"
#include "json/text.hpp"
#include "schema/node.hpp"

namespace opledger {
namespace {

using Finding = std::optional<Violation>;

template <class... Pieces>
Finding wrong(const Pieces&... pieces) {
  return Violation{"", concat(pieces...)};
}

Finding inside(std::string_view step, Finding finding) {
  if (finding) finding->pointer.insert(0, child_pointer("", step));
  return finding;
}

Finding check_count(const CountRange& range, std::size_t count, std::string_view unit) {
  if (count < range.least) return wrong("must have at least ", range.least, " ", unit);
  if (count > range.most) return wrong("must have at most ", range.most, " ", unit);
  return {};
}

std::string some_of(const std::set<std::string>& forms) {
  std::string text;
  for (auto form = forms.begin(); form != forms.end() && text.size() <= 300; ++form)
    append(text, text.empty() ? "" : ", ", std::string_view(*form).substr(0, 310));
  return excerpt(text);
}

Finding check_kind(const SchemaNode& node, const Json& value, SchemaBudget& budget) {
  const unsigned kind = type_of(value);
  if ((node.types & kind) == 0) {
    const Json& type = (*node.source)["type"];
    return node.types == 0 ? wrong("is not allowed")
                           : wrong("must be of type ", type.items().size() > 7 ? "other" : type.text());
  }
  for (const auto& forms : node.choices) {
    if ((node.choice_types & kind) == 0 || !forms.contains(budget.form_of(value))) {
      budget.spend(std::min<std::size_t>(forms.size(), 20));
      return wrong("must be one of ", some_of(forms));
    }
  }
  return {};
}

Finding check_number(const SchemaNode& node, const Json& value) {
  const Decimal number = Decimal::from(value).value_or(Decimal());
  if (node.minimum && number < *node.minimum) return wrong("must be at least ", node.minimum->text());
  if (node.maximum && number > *node.maximum) return wrong("must be at most ", node.maximum->text());
  if (node.above && number <= *node.above) return wrong("must be more than ", node.above->text());
  if (node.below && number >= *node.below) return wrong("must be less than ", node.below->text());
  if (node.multiple_of && !number.is_multiple_of(*node.multiple_of)) {
    return wrong("must be a multiple of ", node.multiple_of->text());
  }
  return {};
}

Finding check_string(const SchemaNode& node, const std::string& text, SchemaBudget& budget) {
  budget.spend(text.size() / (node.format.empty() ? 64 : 8));
  const auto characters = std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
  if (auto finding = check_count(node.length, characters, "characters")) return finding;
  if (!node.format.empty() && !has_format(node.format, text)) return wrong("must be a valid ", node.format);
  if (node.pattern && !budget.matches(*node.pattern, text))
    return wrong("must match ", excerpt(node.pattern->source()));
  return {};
}

Finding check_array(const SchemaNode& node, const Json::Array& items, SchemaBudget& budget) {
  if (auto finding = check_count(node.item_count, items.size(), "items")) return finding;
  std::set<std::string> seen;
  std::size_t contained = 0;
  budget.spend(items.size() / 16);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (auto finding = node.item(i) != nullptr ? check(*node.item(i), items[i], budget) : Finding()) {
      return inside(std::to_string(i), std::move(finding));
    }
    if (node.unique_items && !seen.insert(budget.form_of(items[i])).second) return wrong("must not repeat an item");
    if (node.contains != nullptr && !check(*node.contains, items[i], budget)) ++contained;
  }
  return node.contains != nullptr ? check_count(node.contains_count, contained, "matching items") : Finding();
}

Finding check_member(const SchemaNode& node, const std::string& name, const Json& member, SchemaBudget& budget) {
  budget.spend(name.size() / 256);
  if (auto finding = node.property_names != nullptr ? check(*node.property_names, name, budget) : Finding()) {
    return wrong("has a name that ", finding->problem);
  }
  const auto named = node.properties.find(name);
  bool described = named != node.properties.end();
  if (auto finding = described ? check(*named->second, member, budget) : Finding()) return finding;
  for (const auto& [pattern, child] : node.pattern_properties) {
    if (!budget.matches(pattern, name)) continue;
    described = true;
    if (auto finding = check(*child, member, budget)) return finding;
  }
  if (described || node.other_properties == nullptr) return {};
  if (node.other_properties->types != 0 || node.properties.empty())
    return check(*node.other_properties, member, budget);
  budget.spend(node.properties.size() * (2 + std::min<std::size_t>(name.size(), 100) / 4));
  std::vector<std::string> names;
  names.reserve(node.properties.size());
  for (const auto& property : node.properties) names.push_back(property.first);
  return wrong("is not a known property; the nearest is \"", nearest(name, names), "\"");
}

Finding check_object(const SchemaNode& node, const Json& value, SchemaBudget& budget) {
  if (auto finding = check_count(node.property_count, value.members().size(), "properties")) return finding;
  std::size_t sought = node.required.size() + node.dependent_schemas.size();
  for (const auto& entry : node.dependent_required) sought += 2 * entry.second.size();
  budget.spend(value.members().size() + sought * (1 + value.members().size() / 16));
  for (const auto& [name, member] : value.members()) {
    if (auto finding = inside(name, check_member(node, name, member, budget))) return finding;
  }
  for (const auto& name : node.required) {
    if (value.find(name) == nullptr) return inside(name, wrong("is required"));
  }
  for (const auto& [name, needed] : node.dependent_required) {
    for (const auto& other : needed) {
      if (value.find(name) != nullptr && value.find(other) == nullptr)
        return inside(other, wrong("is required with ", name));
    }
  }
  for (const auto& [name, child] : node.dependent_schemas) {
    if (auto finding = value.find(name) != nullptr ? check(*child, value, budget) : Finding()) return finding;
  }
  return {};
}

Finding check_alternatives(const std::vector<SchemaNode::Child>& branches, bool exactly_one, const Json& value,
                           SchemaBudget& budget) {
  Finding closest;
  std::size_t matches = 0;
  for (const auto* branch : branches) {
    auto finding = check(*branch, value, budget);
    if (!finding && !exactly_one) return {};
    if (!finding) ++matches;
    // The branch that got furthest, or at least had the right type, explains the most.
    const auto progress = [](const Violation& v) {
      return std::pair(v.pointer.size(), !contains(v.problem, "of type"));
    };
    if (finding && (!closest || progress(*finding) > progress(*closest))) closest = std::move(finding);
  }
  if (matches > 1) return wrong("matches more than one alternative");
  return matches == 1 ? Finding() : closest;
}

Finding check_logic(const SchemaNode& node, const Json& value, SchemaBudget& budget) {
  for (const auto* child : node.all_of) {
    if (auto finding = check(*child, value, budget)) return finding;
  }
  if (auto finding = check_alternatives(node.any_of, false, value, budget)) return finding;
  if (auto finding = check_alternatives(node.one_of, true, value, budget)) return finding;
  if (node.negated != nullptr && !check(*node.negated, value, budget)) return wrong("has a value that is ruled out");
  if (node.condition == nullptr) return {};
  const auto* branch = check(*node.condition, value, budget) ? node.otherwise : node.then;
  return branch != nullptr ? check(*branch, value, budget) : Finding();
}

}  // namespace

unsigned type_of(const Json& value) {
  if (value.is_string()) return json_type::string;
  if (value.is_object()) return json_type::object;
  if (value.is_array()) return json_type::array;
  if (value.is_number()) {
    return Decimal::from(value).value_or(Decimal()).is_integer() ? json_type::integer : json_type::fraction;
  }
  return value.is_bool() ? json_type::boolean : json_type::null;
}

SchemaBudget::SchemaBudget(const Json& value, Effort effort)
    : effort_(effort),
      steps_left_(effort == Effort::light ? 100'000
                                          : 3'000'000 + 6 * static_cast<std::int64_t>(value.size_in_bytes())) {}

void SchemaBudget::spend(std::size_t steps) {
  steps_left_ -= static_cast<std::int64_t>(steps);
  if (steps_left_ < 0) throw Error(Code::too_large, "The value takes too long to check against its schema.");
}

std::string SchemaBudget::form_of(const Json& value) {
  std::string form = exact_form(value);
  spend(form.size() / (value.is_string() ? 64 : 2));
  return form;
}

// RE2 mostly does far better than its bound, and must be paid before it runs.
bool SchemaBudget::matches(const Pattern& pattern, std::string_view text) {
  const std::size_t steps_per_byte =
      effort_ == Effort::light ? 8 * pattern.size() : std::min<std::size_t>(pattern.size(), 2048);
  spend(1 + text.size() * (32 + steps_per_byte) / 512);
  return pattern.found_in(text);
}

std::optional<Violation> check(const SchemaNode& node, const Json& value, SchemaBudget& budget) {
  budget.spend(1 + value.digits().size() / 16);
  Finding finding = check_kind(node, value, budget);
  if (!finding && value.is_number()) finding = check_number(node, value);
  if (!finding && value.is_string()) finding = check_string(node, value.string(), budget);
  if (!finding && value.is_array()) finding = check_array(node, value.items(), budget);
  if (!finding && value.is_object()) finding = check_object(node, value, budget);
  if (!finding) finding = check_logic(node, value, budget);
  if (finding) budget.spend((finding->pointer.size() + finding->problem.size()) / 64);
  return finding;
}

std::optional<Violation> Schema::validate(const Json& value, Effort effort) const {
  SchemaBudget budget(value, effort);
  return check(nodes_->front(), value, budget);
}

std::string Violation::describe(std::string_view whole) const {
  return concat(pointer.empty() ? std::string(whole) : dotted(pointer), " ", problem, ".");
}

}  // namespace opledger
