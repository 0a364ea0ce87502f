#include "tool/controls.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "json/text.hpp"
#include "tool/keys.hpp"
#include "tool/tool.hpp"

namespace opledger {
namespace {

constexpr std::int64_t approvers_max = 10, decimals_max = 18;

void expect_declared(bool is_declared, const Field& user, std::string_view key) {
  if (user && !is_declared) user.refuse(concat("needs the tool to declare its `", key, "`."));
}

std::optional<Bound> read_bound(const Field& field, const Field& declaration) {
  if (!field) return std::nullopt;
  Bound bound(field);
  if (bound.is_from_facts()) expect_declared(static_cast<bool>(declaration["facts"]), field, "facts");
  return bound;
}

Sum read_sum(const Tool& tool, const Field& field) {
  Sum sum{field.required("per").one_of({"resource", "actor", "tenant"}), positive_duration(field["within"])};
  if (sum.per == "resource") expect_declared(!tool.resource.empty(), field["per"], "resource");
  return sum;
}

Limit read_limit(const Tool& tool, const Field& field, const Field& declaration) {
  field.allow_only(config_keys::limit);
  if (const Field count = field["max_count"]; !contains(count.json().string(), "${"))
    (void)count.integer(0, 0, INT64_MAX);
  Limit limit{read_sum(tool, field), read_bound(field["max_amount"], declaration),
              read_bound(field["max_count"], declaration)};
  if (!limit.max_amount && !limit.max_count) field.refuse("needs max_amount or max_count.");
  expect_declared(!tool.amount.empty(), field["max_amount"], "amount");
  return limit;
}

Approval read_approval(const Tool& tool, const Field& field, const Field& declaration) {
  if (!field.json().is_object()) {
    (void)field.one_of({"always"});
    return {};
  }
  field.allow_only(config_keys::approval);
  // A threshold that was left empty is a slip, and not a wish to approve everything.
  if (field["per"] || field.json().find("above") != nullptr || field.json().members().empty())
    (void)field.required("above");
  if (field["above"]) expect_declared(!tool.amount.empty(), field, "amount");
  return {.above = read_bound(field["above"], declaration),
          .sum = field["per"] || field["within"] ? std::optional(read_sum(tool, field)) : std::nullopt,
          .approvers = field["approvers"].integer(1, 1, approvers_max),
          .expires_after = positive_duration(field["expires_after"])};
}

void read_currency(Tool& tool, const Field& declaration) {
  const Field currency = declaration["currency"];
  tool.currency = Template(currency, Template::Reach::record);
  for (const auto& name : references_in(currency)) {
    if (name.starts_with("facts.")) {
      expect_declared(static_cast<bool>(declaration["facts"]), currency, "facts");
      tool.currency_from = std::max(tool.currency_from, CurrencyFrom::facts);
    } else if (name.starts_with("outcome.")) {
      tool.currency_from = CurrencyFrom::outcome;
    } else if (!Reference{name}.is_of_call()) {
      currency.refuse("may refer only to ${args.…}, ${context.…}, ${facts.…} and ${outcome.…}.");
    }
  }
  const Reference* lone = tool.currency.lone_reference();
  if (lone == nullptr || !lone->name.starts_with("args.")) return;
  std::string pointer;
  for (const auto step : split(std::string_view(lone->name).substr(5), '.')) pointer = child_pointer(pointer, step);
  auto& folded = tool.ignore_case;
  if (!contains(folded, pointer)) folded.insert(std::upper_bound(folded.begin(), folded.end(), pointer), pointer);
}

void read_unit(Tool& tool, const Field& declaration) {
  if (declaration["unit"]) tool.unit = declaration["unit"].one_of({"minor", "major"});
  expect_declared(!tool.amount.empty(), declaration["unit"], "amount");
  expect_declared(!tool.unit.empty(), declaration["decimals"], "unit");
  for (const auto& [currency, places] : declaration["decimals"].entries()) {
    if (places) tool.decimals[lowercase(currency)] = places.integer(0, 0, decimals_max);
  }
}

}  // namespace

Bound::Bound(const Field& source) {
  if (!contains(source.json().string(), "${")) {
    fixed_ = source.amount();
    return;
  }
  const Template text(source, Template::Reach::record);
  if (text.lone_reference() != nullptr) reference_ = *text.lone_reference();
  // A bound in the arguments would be the model's to choose.
  if (!is_from_facts() && !reference_.name.starts_with("context.labels."))
    source.refuse("must be a number, or exactly one ${facts.…} or ${context.labels.…}.");
}

std::optional<Decimal> Bound::value(const Bindings& bindings) const {
  if (fixed_) return fixed_;
  auto number = Decimal::from(reference_.resolve(bindings));
  return number && number->is_plain() ? number : std::nullopt;
}

std::optional<Duration> positive_duration(const Field& field) {
  const auto span = field.duration();
  if (span && *span <= 0ms) field.refuse("must be longer than zero.");
  return span;
}

void read_controls(Tool& tool, const Field& declaration) {
  read_currency(tool, declaration);
  read_unit(tool, declaration);
  if (declaration["approval"]) tool.approval = read_approval(tool, declaration["approval"], declaration);
  for (const auto& field : declaration["limits"].list()) tool.limits.push_back(read_limit(tool, field, declaration));
  tool.similar = positive_duration(declaration["similar"]);
  expect_declared(!tool.resource.empty(), declaration["similar"], "resource");
  for (const auto& cause : declaration["pause_on"].list())
    tool.pause_on.push_back(cause.one_of({"duplicate_effect", "needs_review"}));
  for (const std::string_view key : {"facts", "similar", "pause_on"}) {
    if (tool.read_only && declaration[key]) declaration[key].refuse("is for writes, and this tool is read_only.");
  }
}

}  // namespace opledger
