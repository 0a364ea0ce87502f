#include "catalog/revision.hpp"

#include "base/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t id_length = 16, digest_length = 10;

}  // namespace

std::string_view name_of(Source source) {
  switch (source) {
    case Source::configuration: return "configuration";
    case Source::worker: return "worker";
    case Source::unknown: break;
  }
  return "unknown";
}

Revision Revision::of(const Names& names, const Tool& tool, Source source) {
  const auto digest_of = [&](std::string_view key) {
    const Json& value = tool.declaration[key];
    const bool is_step = key == "send" || key == "lookup";
    const std::string address = is_step ? address_of(*freeze(value, {}), tool, {}) : "";
    return names.digest({"key", key, exact_form(value), address}).substr(0, digest_length);
  };
  Revision revision{.declaration = tool.declaration, .lookup_digest = digest_of("lookup"), .digests = Json::object()};
  for (const auto& [key, value] : tool.declaration.members()) {
    if (!value.is_null()) revision.digests.add(key, digest_of(key));
  }
  revision.id =
      names.digest({"revision", name_of(source), tool.name, exact_form(revision.digests), tool.request->digest})
          .substr(0, id_length);
  if (source != Source::configuration) return revision;
  for (const std::string_view key : {"send", "lookup", "poll", "listing", "authorize", "webhook", "base_url"})
    revision.declaration.erase(key);
  // Its request may hold a secret too, but bounds that refer to the facts must still read.
  if (!tool.declaration["facts"].is_null()) revision.declaration.set("facts", "caller");
  return revision;
}

Revision Revision::decode(const std::string& id, std::string_view value) {
  if (value.empty()) return {};
  const Json json = Json::from_dump(value);
  return {id, json["declaration"], json["lookup"].string()};
}

std::string Revision::encode() const {
  return Json::object({{"declaration", declaration}, {"lookup", lookup_digest}}).dump();
}

}  // namespace opledger
