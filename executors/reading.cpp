#include "reading.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "json/text.hpp"
#include "record/names.hpp"

namespace opledger {
namespace {

using Kind = Verdict::Kind;

constexpr std::size_t outcome_id_bytes_max = 1024, lookup_matches_max = 1'000, listing_matches_max = 1'000'000;

std::optional<std::string> optional_pointer(const Field& field) {
  return field.json().is_null() ? std::nullopt : std::optional(field.json_pointer());
}

// Providers give back 10 as "10.00", and true as "true". Missing our own object is the dangerous mistake.
bool agrees(const Json& actual, const Json& wanted) {
  const auto number = Decimal::from(actual);
  if (number && (actual.is_number() || wanted.is_number() || contains(actual.string(), ".")) &&
      number == Decimal::from(wanted))
    return true;
  return canonical_form(actual) == canonical_form(wanted) ||
         (!actual.is_null() && !wanted.is_null() && actual.text() == wanted.text());
}

// Seconds or milliseconds since 1970, or RFC 3339.
std::optional<Duration> time_in(const Json& value) {
  const std::string text = value.text();
  const auto number = Decimal::from(value) ? parse_integer(text.substr(0, text.find('.'))) : std::nullopt;
  if (!number || *number < 0) return parse_time(text);
  return *number < 100'000'000'000 ? 1s * *number : Duration(*number);
}

std::string operation_id_in(const std::string& text) {
  for (auto at = text.find("op_"); at != std::string::npos; at = text.find("op_", at + 1)) {
    if (place_of(text.substr(at, 36))) return text.substr(at, 36);
  }
  return {};
}

}  // namespace

OutcomeReader::OutcomeReader(const Field& outcome) {
  outcome.allow_only({"id", "root", "state", "result"});
  root_ = outcome["root"].json_pointer();
  if (contains(outcome["id"].text(), "${")) {
    id_template_ = Template(outcome["id"]);
    for (const auto& name : references_in(outcome["id"])) {
      if (Reference{name}.is_secret()) outcome["id"].refuse("is stored, so it must not refer to a secret.");
    }
  } else {
    id_pointer_ = optional_pointer(outcome["id"]);
  }
  if (const Field state = outcome["state"]) {
    state.allow_only({"from", "succeeded", "pending", "failed", "reversed"});
    state_pointer_ = state.required("from").json_pointer();
    (void)state.required("succeeded");
    for (const Kind kind : {Kind::succeeded, Kind::pending, Kind::failed, Kind::reversed}) {
      for (const auto& value : state[name_of(kind)].list()) {
        if (!states_.emplace(value.json().text(), kind).second) value.refuse("is listed for two states.");
      }
    }
  }
  if (outcome["result"]) result_.emplace();
  for (const auto& [name, pointer] : outcome["result"].entries()) result_->emplace_back(name, pointer.json_pointer());
}

bool OutcomeReader::can_be_pending() const {
  return std::any_of(states_.begin(), states_.end(), [](const auto& state) { return state.second == Kind::pending; });
}

Verdict OutcomeReader::read(const Json& object, const Bindings& bindings) const {
  Verdict verdict = Verdict::succeeded();
  const Json id = id_pointer_ ? object.at(*id_pointer_) : id_template_.value(bindings);
  if (id.is_string() || id.is_number()) verdict.outcome_id = id.text();
  if ((id_pointer_ && verdict.outcome_id.empty()) || verdict.outcome_id.size() > outcome_id_bytes_max) {
    return Verdict::unknown(concat("The reply has no id at ", id_pointer_.value_or(""), "."));
  }
  if (has_states()) {
    const std::string name = object.at(state_pointer_).text();
    const auto state = states_.find(name);
    if (state == states_.end())
      return Verdict::unknown(concat("The state at ", state_pointer_, " is \"", excerpt(name, 60),
                                     "\", which outcome.state does not list."));
    verdict.kind = state->second;
    // The object itself has failed, whichever attempt made it.
    verdict.conclusive = verdict.kind == Kind::failed;
    if (verdict.conclusive) verdict.message = concat("The provider reports it as ", name, ".");
  }
  if (!result_) {
    verdict.result = object;
  } else {
    for (const auto& [name, pointer] : *result_) verdict.result.set(name, object.at(pointer));
  }
  return verdict;
}

Conditions::Conditions(const Field& source) {
  for (const auto& [place, field] : source.entries()) {
    if (!place.empty() && !place.starts_with('/') && !place.starts_with("header:"))
      field.refuse("must be a JSON pointer, such as /error/code, or header:NAME.");
    Condition& condition = conditions_.emplace_back(Condition{place});
    if (field.json().is_object()) field.allow_only({"contains", "exists"});
    if (field["exists"]) condition.exists = field["exists"].flag();
    condition.is_part = static_cast<bool>(field["contains"]);
    condition.value = JsonTemplate(condition.is_part ? field["contains"] : field);
  }
}

bool Conditions::hold(const Json& body, const Bindings& bindings, const Headers& headers) const {
  return std::all_of(conditions_.begin(), conditions_.end(), [&](const Condition& condition) {
    const auto header =
        condition.place.starts_with("header:") ? find_header(headers, condition.place.substr(7)) : std::nullopt;
    const Json actual = header                                   ? Json(*header)
                        : condition.place.starts_with("header:") ? Json()
                                                                 : body.at(condition.place);
    if (condition.exists) return actual.is_null() != *condition.exists;
    const Json wanted = condition.value.value(bindings);
    return condition.is_part ? !actual.is_null() && contains(actual.text(), wanted.text()) : agrees(actual, wanted);
  });
}

ReplyRules::ReplyRules(const Field& rules) {
  for (const auto& field : rules.list()) {
    field.allow_only({"status", "when", "verdict", "conclusive", "message"});
    const std::string kind =
        field.required("verdict").one_of({"succeeded", "pending", "failed", "retry_later", "unknown"});
    Rule rule{field["status"].texts(), Conditions(field["when"]),
              read_report(Field(Json::object({{"verdict", kind}})))};
    for (const auto& status : rule.statuses) {
      if (status.size() != 3 || !parse_integer(status.ends_with("xx") ? status.substr(0, 1) : status))
        field["status"].refuse("must be an HTTP status, such as 409 or 5xx.");
    }
    if (rule.statuses.empty() && !field["when"]) field.refuse("needs `status` or `when`.");
    rule.verdict.message = field["message"].text();
    rule.verdict.conclusive = field["conclusive"].flag();
    if (rule.verdict.conclusive && rule.verdict.kind != Kind::failed)
      field["conclusive"].refuse("applies only to the verdict failed.");
    rules_.push_back(std::move(rule));
  }
}

std::optional<Verdict> ReplyRules::apply(const HttpReply& reply, const Json& body, const Verdict& object,
                                         const Bindings& bindings) const {
  for (const auto& rule : rules_) {
    const bool status_fits = rule.statuses.empty() || contains(rule.statuses, std::to_string(reply.status)) ||
                             contains(rule.statuses, concat(reply.status / 100, "xx"));
    if (!status_fits || !rule.when.hold(body, bindings, reply.headers)) continue;
    Verdict verdict = rule.verdict;
    if (verdict.message.starts_with('/')) verdict.message = body.at(verdict.message).text();
    if (verdict.kind == Kind::succeeded || verdict.kind == Kind::pending) {
      verdict.outcome_id = object.outcome_id;
      verdict.result = object.result;
    }
    return verdict;
  }
  return std::nullopt;
}

ItemReader::ItemReader(const Field& lookup, OutcomeReader outcome, bool is_listing)
    : outcome_(std::move(outcome)),
      items_(optional_pointer(lookup["items"])),
      items_optional_(lookup["items_optional"].flag()),
      is_listing_(is_listing),
      terms_(lookup["terms"]),
      created_at_(optional_pointer(lookup["created_at"])),
      amount_(optional_pointer(lookup["amount"])) {
  Json match = Json::object();
  for (const auto& [place, field] : lookup["match"].entries()) {
    // A listing has no one operation in mind, so it reads the id from where a lookup would match it.
    if (is_listing && contains(references_in(field), "op.id")) {
      reference_ = place;
    } else {
      match.set(place, field.json());
    }
  }
  match_ = Conditions(Field(match, lookup["match"].pointer()));
  if (items_ && !is_listing && match.members().empty())
    lookup["match"].refuse("is required with `items`, to tell this operation's object from the others.");
}

const Json* ItemReader::items_in(const Json& reply) const {
  const Json& items = reply.at(*items_);
  return items.is_array() || (items.is_null() && items_optional_ && reply.is_object()) ? &items : nullptr;
}

void ItemReader::collect(const Json& reply, const Bindings& bindings, Findings& findings) const {
  const auto is_object = [](const Json& item) { return item.is_object(); };
  const Json* items = items_ ? items_in(reply) : nullptr;
  if (items_ ? items == nullptr || !std::all_of(items->items().begin(), items->items().end(), is_object)
             : !reply.is_object())
    throw Error(Code::bad_request, "The reply does not hold what the declaration expects.");
  if (items == nullptr)
    return consider(outcome_.unwrap(reply).is_object() ? outcome_.unwrap(reply) : reply, bindings, findings);
  for (const auto& item : items->items()) consider(item, bindings, findings);
  if (findings.found.size() > (is_listing_ ? listing_matches_max : lookup_matches_max))
    throw Error(Code::bad_request, "Too many objects match.");
}

void ItemReader::consider(const Json& item, const Bindings& bindings, Findings& findings) const {
  if (!match_.hold(item, bindings)) return;
  Found found{.verdict = outcome_.read(item, bindings), .terms_differ = !terms_.hold(item, bindings)};
  if (created_at_) found.created_at = time_in(item.at(*created_at_));
  if (created_at_ && !found.created_at) found.verdict = Verdict::unknown("Its time of creation cannot be read.");
  if (amount_) found.amount = item.at(*amount_).text();
  if (reference_) found.operation_id = operation_id_in(item.at(*reference_).text());
  if (is_listing_) found.verdict.result = nullptr;
  findings.found.push_back(std::move(found));
}

}  // namespace opledger
