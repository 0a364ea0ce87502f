#include "rules/sameness.hpp"

#include <map>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

using Forms = std::map<std::string, std::string>;

// Null if there is nothing there.
Json* find_at(Json& value, std::string_view pointer) {
  if (pointer.empty()) return &value;
  const auto end = std::min(pointer.find('/', 1), pointer.size());
  const std::string step = unescaped_step(pointer.substr(1, end - 1));
  const auto index = parse_integer(step);
  Json* child =
      index && *index >= 0 && *index < std::ssize(value.items()) ? &value.edit_items()[*index] : value.find(step);
  return child == nullptr ? nullptr : find_at(*child, pointer.substr(end));
}

void remove_at(Json& value, std::string_view pointer) {
  const auto last = pointer.rfind('/');
  Json* parent = find_at(value, pointer.substr(0, last));
  if (parent != nullptr && parent->is_object()) return parent->erase(unescaped_step(pointer.substr(last + 1)));
  if (Json* item = find_at(value, pointer)) *item = nullptr;
}

void drop_case(Json& value) {
  if (value.is_string()) value = without_case(value.string());
  for (std::size_t i = 0; i < value.items().size(); ++i) drop_case(value.edit_items()[i]);
  for (std::size_t i = 0; i < value.members().size(); ++i) drop_case(value.edit_members()[i].second);
}

std::string default_form(const Tool& tool, const std::string& name, const Json& standard) {
  return canonical_form(tool.folds() ? folded(tool, Json::object({{name, standard}}))[name] : standard, tool.nulls());
}

// Values at their default are left out, so that giving a tool a new parameter changes no existing intent.
Json significant(const Tool& tool, Json arguments) {
  const Nulls nulls = tool.nulls();
  for (const auto& pointer : tool.ignore) remove_at(arguments, pointer);
  std::erase_if(arguments.edit_members(), [&](const Json::Member& member) {
    const Json& standard = tool.parameters.default_of(member.first);
    if (member.second.is_null()) return nulls == Nulls::are_absent;
    return !standard.is_null() && default_form(tool, member.first, standard) == canonical_form(member.second, nulls);
  });
  return arguments;
}

// Each term and each ignored value, by pointer.
Forms forms_of(const Tool& tool, const Json& spelled) {
  const Json arguments = folded(tool, spelled);
  Forms forms;
  const Json terms = significant(tool, arguments);
  for (const auto& [name, value] : terms.members())
    forms[child_pointer("", name)] = canonical_form(value, tool.nulls());
  for (const auto& pointer : tool.ignore) {
    if (!arguments.at(pointer).is_null()) forms[pointer] = canonical_form(arguments.at(pointer));
  }
  return forms;
}

Forms digested(const Names& names, const Operation& operation, Forms forms) {
  for (auto& [pointer, form] : forms) form = names.digest({"term", operation.id, pointer, form});
  return forms;
}

std::string identity_values(const Tool& tool, const Call& call, const Json& arguments) {
  std::string values;
  for (const auto& pointer : tool.identity) {
    const bool is_actor = pointer == "context.actor";
    const Json value = is_actor ? Json(call.context.actor) : arguments.at(pointer);
    const std::string form = canonical_form(value);
    if (value.is_null() || (value.is_string() && trimmed(value.string()).empty()) || form == "[]" || form == "{}") {
      throw Error(Code::invalid_arguments, concat(is_actor ? pointer : dotted(pointer),
                                                  " identifies this write, so it must not be missing, null or empty."));
    }
    values.append(form) += ',';
  }
  return values;
}

}  // namespace

Json folded(const Tool& tool, Json arguments, Effort effort) {
  if (!tool.folds()) return arguments;
  arguments = tool.parameters.fold(std::move(arguments), effort);
  for (const auto& pointer : tool.ignore_case) {
    if (Json* value = find_at(arguments, pointer)) drop_case(*value);
  }
  return arguments;
}

std::string intent_of(const Names& names, const Tool& tool, const Call& call, const Json& arguments) {
  const auto digest = [&](std::string_view kind, std::string_view values) {
    return names.digest({kind, call.context.tenant, tool.history_name, std::to_string(tool.identity_version), values});
  };
  if (!tool.identity.empty()) return digest("identity", identity_values(tool, call, arguments));
  if (!call.intent_key.empty() && !tool.each.empty())
    return digest("item", canonical_form(call.intent_key) + canonical_form(significant(tool, arguments)[tool.each]));
  if (!call.intent_key.empty()) return digest("intent_key", call.intent_key);
  return digest("arguments",
                canonical_form(call.context.actor) + canonical_form(significant(tool, arguments), tool.nulls()));
}

std::string sameness_id(const Tool& tool) {
  std::vector<std::string> properties;
  properties.reserve(tool.identity.size());
  for (const auto& pointer : tool.identity)
    properties.push_back(unescaped_step(pointer.substr(1, pointer.find('/', 1) - 1)));
  const Json parts =
      Json::array({tool.history_name, identity_shape(tool), tool.validated_by_provider,
                   tool.identity.empty() && tool.nulls() == Nulls::count,
                   Json::strings(tool.compares_as_format_1 ? std::vector<std::string>() : tool.ignore_case),
                   tool.parameters.describe_reading(properties, !tool.compares_as_format_1)});
  return sha256_hex({parts.dump()}).substr(0, 10);
}

Json identity_shape(const Tool& tool) {
  Json shape = Json::object({{"version", tool.identity_version},
                             {"identity", Json::strings(tool.identity)},
                             {"ignore", tool.identity.empty() ? Json::strings(tool.ignore) : Json::array()}});
  shape.add("each", tool.each);
  return shape;
}

Differences compare(const Names& names, const Tool& tool, const Operation& operation, const Json& arguments) {
  if (!operation.erased && operation.arguments.dump() == arguments.dump()) return {};
  Forms called = forms_of(tool, arguments);
  Forms recorded = forms_of(tool, operation.arguments);
  if (operation.erased) {
    called = digested(names, operation, std::move(called));
    for (const auto& [pointer, digest] : operation.term_digests.members()) recorded[pointer] = digest.string();
  }
  for (const auto& entry : recorded) called.try_emplace(entry.first);
  Differences differences;
  for (const auto& [pointer, form] : called) {
    if (recorded[pointer] == form) continue;
    (contains(tool.ignore, pointer) ? differences.ignored : differences.terms).push_back(dotted(pointer));
  }
  return differences;
}

Json term_digests(const Names& names, const Tool& tool, const Operation& operation) {
  Json digests = Json::object();
  for (const auto& [pointer, digest] : digested(names, operation, forms_of(tool, operation.arguments)))
    digests.add(pointer, digest);
  return digests;
}

char standing_of(const Operation& operation) {
  const bool had_effect = operation.took_effect() || operation.status == Status::reversed;
  if (operation.status == Status::failed || (operation.passed_over && !had_effect)) return standing::passed_over;
  return is_settled(operation.status) ? standing::settled : standing::unsettled;
}

Candidate pick_candidate(std::string_view sequence, std::optional<std::int64_t> repeat_of,
                         const std::vector<std::int64_t>& answered_this_request) {
  const auto candidate = [](Rule rule, std::size_t place) {
    return place == std::string_view::npos ? Candidate{rule} : Candidate{rule, static_cast<std::int64_t>(place)};
  };
  // The first operation after the one named, so that a deliberate repeat is itself idempotent.
  if (repeat_of)
    return candidate(Rule::deliberate_repeat, sequence.find_first_not_of(standing::passed_over, *repeat_of + 1));

  std::optional<std::int64_t> answered;
  for (const auto place : answered_this_request) {
    if (sequence.at(place) != standing::passed_over) answered = std::max(answered.value_or(0), place);
  }
  if (answered) return {Rule::same_request, answered};

  if (const auto place = sequence.rfind(standing::unsettled); place != std::string_view::npos)
    return candidate(Rule::unsettled, place);
  return candidate(Rule::latest, sequence.rfind(standing::settled));
}

bool may_be_repeated(const Operation& operation) {
  if (operation.passed_over) return true;
  if (operation.in_doubt()) return operation.doubt->answered;
  return operation.took_effect() || operation.status == Status::denied || operation.status == Status::reversed;
}

bool scope_applies(const Tool& tool, const Call& call) {
  // An intent key names one write, whatever has happened since.
  if (tool.replay_scope.empty() || !call.intent_key.empty() || tool.repeat.kind == Repeat::Kind::never) return false;
  return tool.has_declared_scope() || (tool.identity.empty() && !tool.wrapped->only_adds);
}

bool ended_in_error(const Tool& tool, const Operation& operation) {
  return tool.wrapped && operation.status == Status::needs_review && operation.doubt->answered &&
         operation.doubt->error_told;
}

bool repeat_is_due(const Tool& tool, const Call& call, const Operation& latest, bool overtaken) {
  using Kind = Repeat::Kind;
  if (latest.status == Status::reversed) return true;
  // Someone who saw only a timeout and says "try again" must get the first write's result.
  const auto told_for =
      ended_in_error(tool, latest) ? latest.age.likely - *latest.doubt->error_told : latest.told_for();
  if (!told_for) return false;
  if (overtaken) return true;
  const bool is_named = !tool.identity.empty() || !call.intent_key.empty();
  const Kind kind = tool.repeat.kind != Kind::by_default ? tool.repeat.kind
                    : is_named                           ? Kind::never
                                                         : Kind::per_request;
  if (kind == Kind::per_request) return !call.context.request.empty() || *told_for >= replay_without_request;
  return kind == Kind::after && *told_for >= tool.repeat.after;
}

}  // namespace opledger
