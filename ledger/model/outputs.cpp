#include "model/outputs.hpp"

#include "base/background.hpp"
#include "json/text.hpp"
#include "model/strict.hpp"
#include "tool/keys.hpp"

namespace opledger {
namespace {

// A pointer reads from the item. Any other value stands for itself.
Json filled(const Json& pattern, const Json& item) {
  if (pattern.is_string() && (pattern.string().empty() || pattern.string().starts_with('/')))
    return item.at(pattern.string());
  Json value = pattern;
  if (value.is_object()) {
    for (auto& member : value.edit_members()) member.second = filled(member.second, item);
  }
  return value;
}

Json unchecked(std::string_view status, const std::string& reason) {
  return Json::object(
      {{"ok", false}, {"status", status}, {"reason", reason}, {"checks", Json::array()}, {"omitted", Json::array()}});
}

}  // namespace

Output::Output(std::string name, const Field& declaration) : name_(std::move(name)), claims_(Json::array()) {
  declaration.allow_only(config_keys::output);
  schema_ = Schema(declaration.required("schema"));
  if (declaration["rules"]) rules_ = Schema(declaration["rules"]);
  for (const auto& claim : declaration["claims"].list()) {
    claim.allow_only(config_keys::claim);
    (void)claim["each"].json_pointer();
    if (claim["complete"].flag()) complete_.push_back(claim.required("tool").text());
    claims_.push(claim.json());
  }
}

Json Output::setting(std::string_view format_name) const {
  const Format& format = format_named(format_name);
  StrictSchema strict = make_strict(schema_.source(), format.dialect, child_pointer("/outputs", name_) + "/schema");
  Json setting =
      Json::object({{"format", format.output({plain_name(name_), "", std::move(strict.schema), strict.is_strict})}});
  if (!strict.is_strict && !strict.notes.empty()) setting.add("warnings", Json::strings(strict.notes));
  return setting;
}

Json Output::read_object(const std::string& text) const {
  Json object = schema_.without_stray_nulls(Json::parse(text));
  for (const Schema* schema : {&schema_, &rules_}) {
    if (const auto violation = schema->validate(object))
      throw Error(Code::invalid_arguments, violation->describe("The answer"));
  }
  return object;
}

std::vector<Claim> Output::claims_in(const Json& object) const {
  std::vector<Claim> claims;
  for (const auto& pattern : claims_.items()) {
    const std::string& each = pattern["each"].string();
    for (const auto& item :
         pattern["each"].is_null() ? std::vector{Field(object)} : Field(object.at(each), each).list()) {
      const auto part = [&](std::string_view name) { return filled(pattern[name], item.json()); };
      const std::string status = pattern["status"].is_null() ? "succeeded" : part("status").text();
      claims.push_back({part("operation_id").text(), part("outcome_id").text(), part("tool").text(),
                        status.empty() ? "succeeded" : status, part("arguments"), part("result"), item.pointer()});
    }
  }
  return claims;
}

Task<Json> Output::check(Engine& engine, const Caller& caller, Context context, std::string format,
                         const Json& response) const {
  const auto read_it = [&] { return read_response(format_named(format), response); };
  const ModelResponse read = co_await compute_by_size(engine.loop(), response.size_in_bytes(), read_it);
  if (read.end != ModelResponse::End::complete)
    co_return unchecked(read.end == ModelResponse::End::refusal ? "refusal" : "incomplete", read.reason);
  if (!read.calls.empty())
    co_return unchecked("invalid", "The response still calls tools, so it is not the final answer.");
  std::pair<Json, std::vector<Claim>> answer;
  const auto read_answer = [&] {
    const Json object = read_object(read.text);
    return std::pair(packed(object), claims_in(object));
  };
  try {
    // Checking even a short answer can take long.
    answer = co_await compute_by_size(engine.loop(), light_bytes_max, read_answer);
  } catch (const Error& error) {
    co_return unchecked("invalid", error.what());
  }
  Json verdict = co_await check_claims(engine, caller, std::move(context), std::move(answer.second), complete_);
  verdict.set("status", "ok");
  if (verdict["ok"].is_true()) verdict.set("object", std::move(answer.first));
  co_return verdict;
}

}  // namespace opledger
