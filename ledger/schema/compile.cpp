#include "base/text.hpp"
#include "json/text.hpp"
#include "schema/node.hpp"

namespace opledger {
namespace {

using Child = SchemaNode::Child;

constexpr std::size_t nesting_max = 24, pattern_steps_max = 1'000'000;

const std::vector<std::string> annotations{"title",         "description",      "default",        "examples",
                                           "example",       "$schema",          "$comment",       "$defs",
                                           "definitions",   "deprecated",       "readOnly",       "writeOnly",
                                           "discriminator", "contentMediaType", "contentEncoding"};

unsigned types_named(const Field& field) {
  namespace type = json_type;
  static const std::map<std::string, unsigned> bits{
      {"null", type::null},     {"boolean", type::boolean}, {"integer", type::integer},
      {"string", type::string}, {"array", type::array},     {"number", type::integer | type::fraction},
      {"object", type::object}};
  unsigned types = 0;
  for (const auto& name : field.list()) {
    if (!name) name.refuse("must be the text \"null\", in quotes.");
    types |= bits.at(name.one_of({"null", "boolean", "integer", "number", "string", "array", "object"}));
  }
  if (types == 0) field.refuse("must name a type.");
  return types;
}

Decimal number_in(const Field& field) {
  const auto number = Decimal::parse(field.json().digits());
  if (!number) field.refuse("must be a number.");
  return *number;
}

std::size_t count_in(const Field& field) { return static_cast<std::size_t>(field.integer(0, 0, INT64_MAX)); }

class Compiler {
 public:
  Compiler(Field root, std::deque<SchemaNode>& nodes) : root_(std::move(root)), nodes_(nodes) {}

  void run() {
    compile(root_);
    // A queue, so that a long chain of references costs no stack.
    for (; !waiting_.empty(); waiting_.pop_front()) fill(*waiting_.front().first, waiting_.front().second);
    for (const auto& node : nodes_) height_in_place(&node, 0);

    // Lowest first, so that each node's children have theirs.
    std::vector<SchemaNode*> by_height;
    by_height.reserve(nodes_.size());
    for (auto& node : nodes_) by_height.push_back(&node);
    std::sort(by_height.begin(), by_height.end(), [&](Child a, Child b) { return heights_[a] < heights_[b]; });
    for (SchemaNode* node : by_height) {
      node->standard = node->source->find("default");
      for (const Child child : node->all_of) {
        if (node->standard == nullptr && child->standard != nullptr && !child->standard->is_null())
          node->standard = child->standard;
      }
    }
  }

 private:
  Child compile(const Field& field) {
    const auto [known, is_new] = by_source_.try_emplace(&field.json());
    if (!is_new) return known->second;
    if (!field.json().is_object() && !field.json().is_bool())
      field.refuse("must be a schema: an object, true or false.");
    SchemaNode& node = nodes_.emplace_back();
    node.source = &field.json();
    waiting_.emplace_back(&node, field);
    return known->second = &node;
  }

  Pattern pattern_in(const Field& field, std::string_view source) {
    auto pattern = Pattern::compile(source);
    if (!pattern) {
      field.refuse(
          "is not a pattern that can be enforced. Backreferences and lookarounds are not supported, except "
          "lookaheads right after a leading ^.");
    }
    pattern_steps_ += pattern->size();
    if (pattern_steps_ > pattern_steps_max) field.refuse("makes this schema's patterns too large together.");
    return std::move(*pattern);
  }

  std::vector<Child> compile_each(const Field& field) {
    if (field.json().items().empty()) field.refuse("must be a list of schemas.");
    std::vector<Child> children;
    for (const auto& item : field.list()) children.push_back(compile(item));
    return children;
  }

  Child follow(const Field& field) {
    const std::string target = percent_decoded(field.text());
    if (target != "#" && !target.starts_with("#/")) field.refuse("must point inside this schema, as in #/$defs/name.");
    const Field found(root_.json().at(target.substr(1)), root_.pointer() + target.substr(1));
    if (!found) field.refuse("points at nothing.");
    return compile(found);
  }

  void fill(SchemaNode& node, const Field& schema) {
    if (schema.json().is_bool()) {
      node.types = schema.json().is_true() ? json_type::any : 0;
      return;
    }
    for (const auto& [name, field] : schema.entries()) {
      const bool known = read_scalar(node, name, field) || read_array(node, name, field, schema) ||
                         read_object(node, name, field) || read_logic(node, name, field) ||
                         contains(annotations, name) || name.starts_with("x-") ||
                         (name == "$id" && &node == &nodes_.front());
      if (!known) field.refuse("is not a keyword that opledger enforces.");
    }
  }

  bool read_scalar(SchemaNode& node, std::string_view name, const Field& field) {
    if (name == "type") {
      node.types = types_named(field);
    } else if (name == "enum") {
      if (!field.json().is_array()) field.refuse("must be a list.");
      auto& forms = node.choices.emplace_back();
      unsigned types = 0;
      for (const auto& choice : field.json().items()) {
        forms.insert(exact_form(choice));
        types |= type_of(choice);
      }
      if (node.choices.size() == 1) node.choice_types = types;
    } else if (name == "const") {
      node.choices.push_back({exact_form(field.json())});
      if (node.choices.size() == 1) node.choice_types = type_of(field.json());
    } else if (name == "minimum" || name == "maximum") {
      (name == "minimum" ? node.minimum : node.maximum) = number_in(field);
    } else if (name == "exclusiveMinimum" || name == "exclusiveMaximum") {
      (name == "exclusiveMinimum" ? node.above : node.below) = number_in(field);
    } else if (name == "multipleOf") {
      const Decimal divisor = number_in(field);
      if (divisor <= Decimal() || divisor.significant_digits() > 18)
        field.refuse("must be above 0, in 18 digits at most.");
      node.multiple_of = divisor;
    } else if (name == "minLength" || name == "maxLength") {
      (name == "minLength" ? node.length.least : node.length.most) = count_in(field);
    } else if (name == "pattern") {
      node.pattern = pattern_in(field, field.text());
    } else if (name == "format") {
      node.format = field.text();
    } else {
      return false;
    }
    return true;
  }

  bool read_array(SchemaNode& node, std::string_view name, const Field& field, const Field& schema) {
    if (name == "prefixItems" || (name == "items" && field.json().is_array())) {
      node.prefix_items = compile_each(field);
    } else if (name == "items") {
      node.other_items = compile(field);
    } else if (name == "additionalItems") {
      if (schema.json()["items"].is_array()) node.other_items = compile(field);
    } else if (name == "minItems" || name == "maxItems") {
      (name == "minItems" ? node.item_count.least : node.item_count.most) = count_in(field);
    } else if (name == "uniqueItems") {
      node.unique_items = field.flag();
    } else if (name == "contains") {
      node.contains = compile(field);
    } else if (name == "minContains" || name == "maxContains") {
      (name == "minContains" ? node.contains_count.least : node.contains_count.most) = count_in(field);
    } else {
      return false;
    }
    return true;
  }

  bool read_object(SchemaNode& node, std::string_view name, const Field& field) {
    if (name == "properties") {
      for (const auto& [property, child] : field.entries()) node.properties[property] = compile(child);
    } else if (name == "patternProperties") {
      for (const auto& [source, child] : field.entries()) {
        node.pattern_properties.emplace_back(pattern_in(child, source), compile(child));
      }
    } else if (name == "additionalProperties" || name == "propertyNames") {
      (name == "propertyNames" ? node.property_names : node.other_properties) = compile(field);
    } else if (name == "required") {
      node.required = field.texts();
    } else if (name == "minProperties" || name == "maxProperties") {
      (name == "minProperties" ? node.property_count.least : node.property_count.most) = count_in(field);
    } else if (name == "dependencies" || name == "dependentRequired" || name == "dependentSchemas") {
      for (const auto& [property, child] : field.entries()) {
        if (child.json().is_array()) {
          node.dependent_required[property] = child.texts();
        } else {
          node.dependent_schemas[property] = compile(child);
        }
      }
    } else {
      return false;
    }
    return true;
  }

  bool read_logic(SchemaNode& node, std::string_view name, const Field& field) {
    if (name == "$ref") {
      node.all_of.push_back(follow(field));
    } else if (name == "allOf") {
      for (const Child child : compile_each(field)) node.all_of.push_back(child);
    } else if (name == "anyOf" || name == "oneOf") {
      (name == "anyOf" ? node.any_of : node.one_of) = compile_each(field);
    } else if (name == "not" || name == "if") {
      (name == "not" ? node.negated : node.condition) = compile(field);
    } else if (name == "then" || name == "else") {
      (name == "then" ? node.then : node.otherwise) = compile(field);
    } else {
      return false;
    }
    return true;
  }

  // How many schemas can apply to one value in a row. A cycle of them would never end.
  std::size_t height_in_place(Child node, std::size_t depth) {
    if (node == nullptr) return 0;
    const auto known = heights_.find(node);
    std::size_t height = known == heights_.end() ? 0 : known->second;
    if (depth + height > nesting_max)
      root_.refuse("refers to itself without end, or nests its alternatives too deeply.");
    if (known != heights_.end()) return height;
    std::vector<Child> children{node->negated, node->condition, node->then, node->otherwise};
    for (const auto* group : {&node->all_of, &node->any_of, &node->one_of}) {
      children.insert(children.end(), group->begin(), group->end());
    }
    for (const auto& entry : node->dependent_schemas) children.push_back(entry.second);
    for (const Child child : children) height = std::max(height, height_in_place(child, depth + 1));
    return heights_[node] = height + 1;
  }

  Field root_;
  std::deque<SchemaNode>& nodes_;
  std::map<const Json*, Child> by_source_;
  std::map<Child, std::size_t> heights_;
  std::deque<std::pair<SchemaNode*, Field>> waiting_;
  std::size_t pattern_steps_ = 0;
};

}  // namespace

Schema::Schema() : Schema(Field(Json::object())) {}

Schema::Schema(const Field& source) : source_(std::make_shared<const Json>(source.json())) {
  auto nodes = std::make_shared<std::deque<SchemaNode>>();
  Compiler(Field(*source_, source.pointer()), *nodes).run();
  folds_ = std::any_of(nodes->begin(), nodes->end(), [](const SchemaNode& node) { return node.folds(); });
  nodes_ = std::move(nodes);
}

}  // namespace opledger
