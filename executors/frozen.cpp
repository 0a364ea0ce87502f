#include "frozen.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "http/request.hpp"

namespace opledger {
namespace {

constexpr std::string_view current_mark = "$current";

// A credential that was typed into the configuration, where it should have been a reference.
bool is_typed_secret(std::string_view name, const Json& value) {
  constexpr std::array<std::string_view, 7> signs{"auth", "key", "token", "secret", "password", "cookie", "signature"};
  return value.is_string() && !contains(value.string(), "${") &&
         std::any_of(signs.begin(), signs.end(),
                     [&](std::string_view sign) { return contains(lowercase(name), sign); });
}

void mask(Json& value) {
  if (!value.is_object()) return;
  for (auto& [name, member] : value.edit_members()) {
    if (is_typed_secret(name, member)) member = Json::object({{std::string(current_mark), true}});
    mask(member);
  }
}

void unmask(Json& value, const Json& current) {
  if (value[current_mark].is_true()) {
    value = current;
  } else if (value.is_object()) {
    for (auto& [name, member] : value.edit_members()) unmask(member, current[name]);
  }
}

constexpr std::array<std::string_view, 3> connection_keys{"auth", "proxy", "ca_file"};

}  // namespace

Json request_to_freeze(const Json& send) {
  if (!send["mcp"].is_null()) return Json::object({{"mcp", send["mcp"]}});
  if (send["http"].is_null()) return Json::object({{"command", send["command"]}});
  Json http = send["http"];
  for (const auto key : connection_keys) http.erase(key);
  mask(http);
  return Json::object({{"http", http}});
}

Json thawed_send(const Json& frozen, const Json& current_send) {
  if (!frozen["mcp"].is_null()) return Json::object({{"mcp", frozen["mcp"]}, {"rules", current_send["rules"]}});
  if (frozen["http"].is_null()) return frozen;
  Json http = frozen["http"];
  unmask(http, current_send["http"]);
  const Json& current = current_send["http"];
  // A setting that both requests use now holds the credential for the current one.
  const auto used = references_in(Field(http)), used_now = references_in(Field(current));
  const auto is_shared = [&](const std::string& name) {
    return Reference{name}.is_secret() && contains(used_now, name);
  };
  const bool needs_current = !current["auth"].is_null() || contains(frozen.dump(), current_mark) ||
                             std::any_of(used.begin(), used.end(), is_shared);
  const auto origin_of = [](const Json& request) { return UrlTemplate(Field(request["url"])).origin(); };
  if (needs_current && (current.is_null() || origin_of(current) != origin_of(http)))
    throw Error(Code::bad_configuration, "The tool's credential is now declared for another origin.");
  for (const auto key : connection_keys) http.add(key, current[key]);
  return Json::object({{"http", http}, {"rules", current_send["rules"]}, {"absent", current_send["absent"]}});
}

}  // namespace opledger
