#include "base/text.hpp"
#include "json/text.hpp"
#include "schema/node.hpp"

namespace opledger {
namespace {

// What a string spells, if the schema wants that and has no use for a string.
void convert_string(unsigned wanted, Json& value) {
  if (!value.is_string() || (wanted & json_type::string) != 0) return;
  auto spelled = try_parse_json(value.string());
  if (spelled && !spelled->is_null() && (wanted & type_of(*spelled)) != 0) value = std::move(*spelled);
}

// A provider that wants an integer refuses 3.0.
void spell_integer(unsigned wanted, Json& value) {
  if (!value.is_number() || (wanted & json_type::fraction) != 0) return;
  const auto number = Decimal::from(value);
  if (number && number->is_integer() && number->is_plain()) value = Json::number(number->text());
}

void spell_as_string(unsigned wanted, Json& value) {
  const bool has_no_place = (value.is_number() || value.is_bool()) && (wanted & type_of(value)) == 0;
  if (has_no_place && (wanted & json_type::string) != 0) value = value.text();
}

const Json& default_in(const SchemaNode& node) {
  static const Json none;
  return node.standard != nullptr ? *node.standard : none;
}

class Conformer {
 public:
  enum class Mode : std::uint8_t { nulls_only, usual, back };

  Conformer(Mode mode, const Json& value, Effort effort)
      : converts_(mode != Mode::nulls_only), makes_strings_(mode == Mode::back), budget_(value, effort) {}

  void conform(const SchemaNode& node, Json& value) {
    budget_.spend(1 +
                  (value.digits().size() + ((node.types & json_type::string) == 0 ? value.string().size() : 0)) / 8);
    // Unwrapped strings and recursive defaults add levels of their own.
    if (++depth_ > 8 * json_levels_max) throw Error(Code::too_large, "The value is nested too deeply.");
    if (converts_) convert_string(node.types, value);
    if (converts_) spell_integer(node.types, value);
    if (makes_strings_) spell_as_string(node.types, value);
    if (value.is_object()) conform_members(node, value);
    for (std::size_t i = 0; i < value.items().size(); ++i) {
      if (node.item(i) != nullptr) conform(*node.item(i), value.edit_items()[i]);
    }
    for (const auto* child : node.all_of) conform(*child, value);
    conform_to_one(node.any_of, value);
    conform_to_one(node.one_of, value);
    --depth_;
  }

 private:
  void conform_members(const SchemaNode& node, Json& value) {
    budget_.spend(value.members().size() +
                  node.properties.size() * (value.members().size() + node.required.size()) / 64);
    std::erase_if(value.edit_members(), [&](const Json::Member& member) {
      const auto property = node.properties.find(member.first);
      if (!member.second.is_null() || property == node.properties.end()) return false;
      return (converts_ && !default_in(*property->second).is_null()) ||
             check(*property->second, nullptr, budget_).has_value();
    });
    for (const auto& [name, child] : node.properties) {
      if (!converts_ || value.find(name) != nullptr) continue;
      if (const Json& standard = default_in(*child); !standard.is_null()) {
        budget_.spend(standard.size_in_bytes() / 8);
        value.set(name, standard);
      } else if (contains(node.required, name) && !check(*child, nullptr, budget_)) {
        value.set(name, nullptr);
      }
    }
    for (auto& [name, member] : value.edit_members()) {
      const auto property = node.properties.find(name);
      if (property != node.properties.end()) {
        conform(*property->second, member);
      } else if (node.other_properties != nullptr && node.pattern_properties.empty()) {
        conform(*node.other_properties, member);
      }
    }
  }

  // A branch that fits as it is wins, so that "7" stays a string where either kind would do.
  void conform_to_one(const std::vector<SchemaNode::Child>& branches, Json& value) {
    for (const auto* branch : branches) {
      if (!check(*branch, value, budget_)) return conform(*branch, value);
    }
    for (const auto* branch : branches) {
      budget_.spend(value.size_in_bytes() / 16);
      Json tried = value;
      conform(*branch, tried);
      if (check(*branch, tried, budget_)) continue;
      value = std::move(tried);
      return;
    }
  }

  bool converts_, makes_strings_;
  SchemaBudget budget_;
  std::size_t depth_ = 0;
};

// The node that lists the properties, behind any references at the root.
const SchemaNode& described(const SchemaNode& root) {
  const SchemaNode* node = &root;
  while (node->properties.empty() && node->all_of.size() == 1) node = &*node->all_of[0];
  return *node;
}

}  // namespace

Json Schema::conform(Json value, Effort effort) const {
  Conformer(Conformer::Mode::usual, value, effort).conform(nodes_->front(), value);
  return value;
}

Json Schema::conform_back(Json value, Effort effort) const {
  Conformer(Conformer::Mode::back, value, effort).conform(nodes_->front(), value);
  return value;
}

Json Schema::without_stray_nulls(Json value) const {
  Conformer(Conformer::Mode::nulls_only, value, Effort::full).conform(nodes_->front(), value);
  return value;
}

const Json& Schema::default_of(std::string_view property) const {
  static const Json none;
  const auto& properties = described(nodes_->front()).properties;
  const auto found = properties.find(property);
  return found == properties.end() ? none : default_in(*found->second);
}

std::vector<std::string> Schema::property_names() const {
  std::vector<std::string> names;
  for (const auto& property : described(nodes_->front()).properties) names.push_back(property.first);
  return names;
}

}  // namespace opledger
