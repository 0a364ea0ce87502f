#include "model/strict.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t levels_max = 10, properties_max = 5000, enum_values_max = 1000, characters_max = 120'000;

const std::vector<std::string> structural{
    "type", "enum", "const", "description", "title", "$ref", "required", "additionalProperties", "pattern"};
const std::vector<std::string> bounds{"minimum",    "maximum",  "exclusiveMinimum", "exclusiveMaximum",
                                      "multipleOf", "minItems", "maxItems"};
const std::vector<std::string> silent{"$schema",  "$id",       "$comment", "discriminator", "deprecated",
                                      "readOnly", "writeOnly", "examples", "example"};
const std::vector<std::string> formats{"date-time", "time", "date", "duration", "email",
                                       "hostname",  "ipv4", "ipv6", "uuid"};

bool lists(const Json& list, const Json& item) {
  return list == item || std::find(list.items().begin(), list.items().end(), item) != list.items().end();
}

Json nullable(Json schema) {
  const Json null_schema = Json::object({{"type", "null"}});
  if (Json* branches = schema.find("anyOf"); branches != nullptr && schema["type"].is_null()) {
    if (!lists(*branches, null_schema)) branches->push(null_schema);
    return schema;
  }
  if (schema["type"].is_null() || schema.find("const") != nullptr)
    return Json::object({{"anyOf", Json::array({schema, null_schema})}});
  Json& type = *schema.find("type");
  if (!lists(type, "null")) {
    if (!type.is_array()) type = Json::array({type});
    type.push("null");
  }
  if (Json* choices = schema.find("enum"); choices != nullptr && !lists(*choices, nullptr)) choices->push(nullptr);
  return schema;
}

// Anthropic refuses an enum under a list of types, and takes the same as alternatives.
void split_typed_enum(Json& schema) {
  if (!schema["type"].is_array() || !schema["enum"].is_array() || schema.find("anyOf") != nullptr) return;
  Json branches = Json::array();
  for (const auto& type : schema["type"].items()) {
    const Json wanted = Json::object({{"type", type}});
    const Schema of_type{Field(wanted)};
    Json branch = schema;
    branch.erase("description");
    branch.set("type", type);
    std::erase_if(branch.find("enum")->edit_items(),
                  [&](const Json& choice) { return of_type.validate(choice).has_value(); });
    if (!branch["enum"].items().empty()) branches.push(type.is("null") ? wanted : branch);
  }
  Json split = Json::object({{"anyOf", branches}});
  split.add("description", schema["description"]);
  schema = std::move(split);
}

// The most references that can be followed in a row from `part`. A cycle counts as more than the subset's levels.
std::size_t longest_chain(const Json& root, const Json& part, std::map<std::string, std::size_t>& by_target,
                          std::size_t followed = 0) {
  std::size_t longest = 0;
  if (const std::string& target = part["$ref"].string(); !target.empty()) {
    const auto [known, is_new] = by_target.try_emplace(target, levels_max + 1);
    if (is_new && followed <= levels_max)
      known->second = 1 + longest_chain(root, root.at(target.substr(1)), by_target, followed + 1);
    longest = known->second;
  }
  for (const auto& item : part.items()) longest = std::max(longest, longest_chain(root, item, by_target, followed));
  for (const auto& member : part.members())
    longest = std::max(longest, longest_chain(root, member.second, by_target, followed));
  return longest;
}

class Converter {
 public:
  Converter(Dialect dialect, StrictSchema& result) : dialect_(dialect), result_(result) {}

  Json convert_root(const Json& schema, const std::string& place) {
    Json strict = convert(schema, place, 1);
    if (!strict["type"].is("object") || strict.find("anyOf") != nullptr)
      forbid(place, "must be an object at its root, with no alternatives");
    std::map<std::string, std::size_t> chains;
    if (dialect_ == Dialect::anthropic && longest_chain(schema, schema, chains) > levels_max)
      forbid(place, "refers to itself");
    if (properties_ > properties_max || enum_values_ > enum_values_max || characters_ > characters_max)
      forbid(place, "has too many properties, enum values or characters");
    return strict;
  }

 private:
  void forbid(const std::string& place, std::string_view problem) {
    result_.is_strict = false;
    result_.notes.push_back(concat(dotted(place), " ", problem, ", so the definition is not strict."));
  }

  Json convert(const Json& schema, const std::string& place, std::size_t level) {
    if (schema["allOf"].items().size() == 1 && schema["type"].is_null()) {
      Json merged = schema["allOf"].items()[0];
      if (schema["description"].is_string()) merged.set("description", schema["description"]);
      return convert(merged, place + "/allOf/0", level);
    }
    Json strict = Json::object();
    std::string told;
    for (const auto& [keyword, value] : schema.members())
      convert_keyword(strict, told, keyword, value, child_pointer(place, keyword), level);
    if (!told.empty()) strict.set("description", std::string(trimmed(strict["description"].string() + told)));
    if (lists(schema["type"], "object") || schema["properties"].is_object()) close_object(strict, schema, place, level);
    if (lists(schema["type"], "array") && strict["items"].is_null())
      forbid(place, "is an array with no one schema for its items");
    const auto has = [&](std::string_view keyword) { return strict.find(keyword) != nullptr; };
    if (!has("type") && !has("anyOf") && !has("$ref") && !has("enum") && !has("const")) forbid(place, "has no type");
    enum_values_ += strict["enum"].items().size();
    characters_ += strict["enum"].text().size();
    // A reference may have nothing beside it.
    if (has("$ref") && strict.members().size() > 1 && level > 1) {
      strict.set("anyOf", Json::array({Json::object({{"$ref", strict["$ref"]}})}));
      strict.erase("$ref");
    }
    if (dialect_ == Dialect::anthropic) split_typed_enum(strict);
    return strict;
  }

  void convert_keyword(Json& strict, std::string& told, const std::string& keyword, const Json& value,
                       const std::string& place, std::size_t level) {
    if (keyword == "properties" || keyword == "$defs" || keyword == "definitions") {
      Json children = Json::object();
      for (const auto& [name, child] : value.members())
        children.add(name, convert(child, child_pointer(place, name), level + 1));
      strict.set(keyword, std::move(children));
    } else if (keyword == "anyOf" || keyword == "oneOf") {
      Json branches = Json::array();
      for (const auto& branch : value.items())
        branches.push(convert(branch, concat(place, '/', branches.items().size()), level));
      strict.set("anyOf", std::move(branches));
      if (keyword == "oneOf")
        result_.notes.push_back(dotted(place) +
                                " is outside the strict subset. It is exported as anyOf, and enforced here.");
    } else if (keyword == "items" && value.is_object()) {
      strict.set(keyword, convert(value, place, level));
    } else if (is_taken(keyword, value)) {
      strict.set(keyword, value);
    } else if (keyword == "allOf" || keyword == "patternProperties" || keyword == "prefixItems") {
      forbid(place, "is outside the strict subset");
    } else if (!contains(silent, keyword) && !keyword.starts_with("x-") && !value.is_null()) {
      told += concat(" (", keyword, ": ", value.dump(), ")");
      if (keyword != "default")
        result_.notes.push_back(dotted(place) +
                                " is outside the strict subset. It is exported in the description, and enforced here.");
    }
  }

  [[nodiscard]] bool is_taken(const std::string& keyword, const Json& value) const {
    if (keyword == "format") return contains(formats, value.string());
    if (keyword == "pattern" && contains(value.string(), "(?")) return false;
    return contains(structural, keyword) || (dialect_ == Dialect::openai && contains(bounds, keyword));
  }

  void close_object(Json& strict, const Json& schema, const std::string& place, std::size_t level) {
    const Json& others = schema["additionalProperties"];
    const bool is_map =
        others.is_true() || others.is_object() || (others.is_null() && level > 1 && schema["properties"].is_null());
    if (is_map) forbid(place, "allows properties that it does not name");
    if (level == levels_max + 1) forbid(place, "is nested more than 10 levels deep");
    if (strict["properties"].is_null()) strict.set("properties", Json::object());
    Json required = Json::array();
    for (auto& [name, property] : strict.find("properties")->edit_members()) {
      if (!lists(schema["required"], name)) property = nullable(std::move(property));
      if (dialect_ == Dialect::anthropic) split_typed_enum(property);
      if (property["type"].is_array() || property["anyOf"].is_array()) ++result_.unions;
      required.push(name);
      ++properties_;
      characters_ += name.size();
    }
    if (strict["type"].is_null()) strict.set("type", "object");
    strict.set("required", std::move(required));
    strict.set("additionalProperties", false);
  }

  Dialect dialect_;
  StrictSchema& result_;
  std::size_t properties_ = 0, enum_values_ = 0, characters_ = 0;
};

}  // namespace

StrictSchema make_strict(const Json& schema, Dialect dialect, const std::string& place) {
  StrictSchema result{.schema = schema, .is_strict = dialect != Dialect::plain};
  if (!result.is_strict) return result;
  Json strict = Converter(dialect, result).convert_root(schema, place);
  if (result.is_strict) result.schema = std::move(strict);
  return result;
}

Json exported_parameters(const Tool& tool) {
  Json schema = tool.call_parameters().source();
  if (schema["type"].is_null()) schema.set("type", "object");
  return tool.model_may_repeat ? with_repeat_of(std::move(schema)) : schema;
}

Json with_repeat_of(Json schema) {
  Json properties = schema["properties"];
  properties.set(
      "repeat_of",
      Json::object(
          {{"type", Json::array({"string", "null"})},
           {"description",
            "Null, unless the user wants the same thing done once more on purpose: then the operation_id of the "
            "earlier result. Never set it to retry after a timeout."}}));
  schema.set("properties", std::move(properties));
  return schema;
}

}  // namespace opledger
