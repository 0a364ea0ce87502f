#include "record/state.hpp"

#include "json/text.hpp"

namespace opledger {

LedgerState LedgerState::decode(const Record& record) {
  const Json json = record ? parse_stored(record.value) : Json();
  const auto number = [&](std::string_view pointer) { return json.at(pointer).integer().value_or(0); };
  std::vector<StoredPause> pauses;
  for (const auto& pause : json["pauses"].items()) {
    pauses.push_back({pause["tool"].string(), pause["tenant"].string(), Duration(pause["since"].integer().value_or(0)),
                      pause["token"].string(), pause["by"].string(), pause["note"].string(),
                      pause["binding"].is_true()});
  }
  return {.restores = number("/restores"),
          .guard_is_on = json["guard"].is_true(),
          .guard_since = number("/guard_since"),
          .restored_at = {Duration(number("/restored_at/wall")), Duration(number("/restored_at/steady")),
                          number("/restored_at/epoch")},
          .declarations = number("/declarations"),
          .reloads = number("/reloads"),
          .fenced_to = json["fenced_to"].string(),
          .pauses = std::move(pauses),
          .resumes = number("/resumes"),
          .has_undone_requests = json["has_undone_requests"].is_true(),
          .version = record.version,
          .stored = json};
}

std::string LedgerState::encode() const {
  Json json = stored;
  json.set("restores", restores);
  json.set("guard", guard_is_on);
  json.set("guard_since", guard_since);
  json.set("restored_at", Json::object({{"wall", restored_at.wall.count()},
                                        {"steady", restored_at.steady.count()},
                                        {"epoch", restored_at.epoch}}));
  json.set("declarations", declarations);
  json.set("reloads", reloads);
  json.set("fenced_to", fenced_to);
  json.erase("pauses");
  Json stored_pauses;
  for (const auto& pause : pauses) {
    stored_pauses.push(Json::object({{"tool", pause.tool},
                                     {"tenant", pause.tenant},
                                     {"since", pause.since.count()},
                                     {"token", pause.token},
                                     {"by", pause.by},
                                     {"note", pause.note},
                                     {"binding", pause.is_binding}}));
  }
  json.add("pauses", std::move(stored_pauses));
  if (resumes > 0) json.set("resumes", resumes);
  if (has_undone_requests) json.set("has_undone_requests", true);
  return json.dump();
}

}  // namespace opledger
