#include "catalog/entry.hpp"

#include "rules/sameness.hpp"

namespace opledger {

Tool Comparison::applied_to(Tool tool) const {
  tool.history_name = history_name;
  tool.compares_as_format_1 = kind != Kind::usual;
  if (kind == Kind::format_1_without_schema) tool.parameters = Schema();
  tool.sameness = id.empty() ? sameness_id(tool) : id;
  return tool;
}

std::string CatalogEntry::key(const Names& ledger_names) const {
  return keys::of(keys::catalog, ledger_names.digest({"catalog", name, tenant}));
}

CatalogEntry CatalogEntry::decode(std::string_view value) {
  const Json json = parse_stored(value);
  const Field field(json);
  CatalogEntry entry{.name = json["name"].string(),
                     .tenant = json["tenant"].string(),
                     .configuration = json["configuration"].string(),
                     .is_dropped = json["dropped"].is_true(),
                     .revision = json["revision"].string(),
                     .digests = json["digests"],
                     .request_digest = json["request"].string(),
                     .identity = json["identity"],
                     .read_only = json["read_only"].is_true(),
                     .sameness = json["sameness"].string(),
                     .revisions = field["revisions"].texts(),
                     .names = field["names"].texts(),
                     .history_names = field["history_names"].texts(),
                     .was_edited = json["edited"].is_true(),
                     .edited_under_guard = json["edited_under_guard"].integer().value_or(0),
                     .stored = json};
  for (const Source source : {Source::configuration, Source::worker}) {
    if (json["source"].is(name_of(source))) entry.source = source;
  }
  for (const auto& each : json["comparisons"].items()) {
    entry.comparisons.push_back({each["id"].string(), each["revision"].string(), each["history_name"].string(),
                                 static_cast<Comparison::Kind>(each["kind"].integer().value_or(0))});
  }
  return entry;
}

std::string CatalogEntry::encode() const {
  Json listed = Json::array();
  for (const auto& each : comparisons) {
    listed.push(Json::object({{"id", each.id},
                              {"revision", each.revision},
                              {"history_name", each.history_name},
                              {"kind", static_cast<int>(each.kind)}}));
  }
  const Json known = Json::object({{"name", name},
                                   {"tenant", tenant},
                                   {"source", name_of(source)},
                                   {"configuration", configuration},
                                   {"dropped", is_dropped},
                                   {"revision", revision},
                                   {"digests", digests},
                                   {"request", request_digest},
                                   {"identity", identity},
                                   {"read_only", read_only},
                                   {"sameness", sameness},
                                   {"edited", was_edited},
                                   {"revisions", Json::strings(revisions)},
                                   {"names", Json::strings(names)},
                                   {"history_names", Json::strings(history_names)},
                                   {"comparisons", listed},
                                   {"edited_under_guard", edited_under_guard}});
  Json json = stored;
  for (const auto& [key, member] : known.members()) json.set(key, member);
  return json.dump();
}

}  // namespace opledger
