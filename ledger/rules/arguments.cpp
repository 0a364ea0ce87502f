#include "rules/arguments.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

[[noreturn]] void refuse(const std::string& problem) { throw Error(Code::invalid_arguments, problem); }

Json parse_text(const std::string& text) {
  if (text.size() > arguments_bytes_max) throw Error(Code::too_large, "The arguments are larger than 1 MiB.");
  if (trimmed(text).empty()) return Json::object();
  try {
    return Json::parse(text);
  } catch (const Error& error) {
    if (error.code() == Code::too_large) throw;
    refuse(concat("The arguments cannot be read. ", error.what()));
  }
}

Json as_object(Json given) {
  // By a rough measure, before anything looks into it.
  if (!given.is_string() && given.size_in_bytes() > 2 * arguments_bytes_max)
    throw Error(Code::too_large, "The arguments are larger than 1 MiB.");
  if (given.is_null()) return Json::object();
  Json value = given.is_string() ? parse_text(given.string()) : std::move(given);
  if (value.is_string()) value = parse_text(value.string());
  if (!value.is_object()) refuse("The arguments must be a JSON object.");
  if (const auto twice = first_duplicate_key(value))
    refuse(concat("The key \"", excerpt(*twice, 60), "\" appears twice."));
  return value;
}

void check_size(const Json& arguments) {
  if (levels_of(arguments) > json_levels_max)
    throw Error(Code::too_large, "The arguments are nested more than 64 levels deep.");
  const std::string text = arguments.dump();
  if (text.size() > arguments_bytes_max) throw Error(Code::too_large, "The arguments are larger than 1 MiB.");
  if (!is_utf8(text)) refuse("The arguments are not valid UTF-8.");
}

// An open schema would accept "Amount" beside an absent "amount", and the write would go out without it.
void check_letter_case(const Tool& tool, const Json& arguments) {
  if (tool.parameters.source()["additionalProperties"] == Json(false)) return;
  const auto names = tool.parameters.property_names();
  std::map<std::string, std::string_view> by_lowercase;
  for (const auto& member : arguments.members()) {
    if (std::binary_search(names.begin(), names.end(), member.first)) continue;
    if (by_lowercase.empty()) {
      for (const auto& name : names) by_lowercase.emplace(lowercase(name), name);
    }
    if (const auto meant = by_lowercase.find(lowercase(member.first)); meant != by_lowercase.end())
      refuse(concat(member.first, " is not a known property; the nearest is \"", meant->second, "\"."));
  }
}

Json read_by(const Schema& schema, const Tool& tool, Json given, std::string& repeat_of, Effort effort) {
  Json arguments = as_object(std::move(given));
  if (tool.model_may_repeat) {
    if (repeat_of.empty()) repeat_of = arguments["repeat_of"].text();
    arguments.erase("repeat_of");
  }
  if (!tool.validated_by_provider) {
    check_letter_case(tool, arguments);
    arguments = schema.conform(std::move(arguments), effort);
    // An item was valid as a part of its list, and what the schema says across arguments is about that list.
    const bool is_item = &schema != &tool.call_parameters();
    if (const auto violation = is_item ? std::nullopt : schema.validate(arguments, effort))
      refuse(violation->describe("The arguments"));
  }
  check_size(arguments);
  return arguments;
}

}  // namespace

Json read_arguments(const Tool& tool, Json given, std::string& repeat_of, Effort effort) {
  return read_by(tool.parameters, tool, std::move(given), repeat_of, effort);
}

Json read_list_arguments(const Tool& tool, Json given, std::string& repeat_of) {
  return read_by(tool.list_parameters, tool, std::move(given), repeat_of, Effort::full);
}

Json read_arguments_as(const Tool& tool, Json given, Effort effort) {
  Json arguments = as_object(std::move(given));
  if (tool.model_may_repeat) arguments.erase("repeat_of");
  if (!tool.validated_by_provider) arguments = tool.parameters.conform_back(std::move(arguments), effort);
  check_size(arguments);
  return arguments;
}

void check_allowed(const Context& context, std::string_view tool, const Json& arguments, Effort effort) {
  if (context.allow.is_null()) return;
  const Field allowed = Field(context.allow, "/context/allow")[tool];
  if (!allowed || allowed.json() == Json(false)) {
    throw Error(Code::forbidden, concat("This request may not use ", tool, "."));
  }
  if (const auto violation = Schema(allowed).validate(arguments, effort)) {
    throw Error(Code::forbidden, "This request does not allow that: " + violation->describe("the arguments"));
  }
}

void check_intent_key(std::string_view key) {
  if (trimmed(key).empty())
    throw Error(
        Code::bad_request,
        "intent_key must not be empty: every call with an empty key would be one write. Give a key, or leave it out.");
}

void check_envelope(const Call& call) {
  const auto check = [](std::string_view name, const std::string& text, std::size_t bytes_max) {
    if (text.size() > bytes_max) throw Error(Code::too_large, concat(name, " is longer than ", bytes_max, " bytes."));
    if (!is_utf8(text)) throw Error(Code::bad_request, concat(name, " is not valid UTF-8."));
  };
  check("context.tenant", call.context.tenant, 256);
  check("context.actor", call.context.actor, context_text_bytes_max);
  check("context.request", call.context.request, context_text_bytes_max);
  check("intent_key", call.intent_key, context_text_bytes_max);
  if (!call.intent_key.empty()) check_intent_key(call.intent_key);
  if (call.context.allow.size_in_bytes() > arguments_bytes_max)
    throw Error(Code::too_large, "context.allow is larger than 1 MiB.");
  // Some gateways put a model's whole signature into the call id.
  check("call_id", call.call_id, 64 * context_text_bytes_max);
  if (!call.context.labels.is_null()) check("context.labels", call.context.labels.dump(), 16 * context_text_bytes_max);
}

}  // namespace opledger
