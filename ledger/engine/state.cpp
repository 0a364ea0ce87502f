#include "engine/state.hpp"

#include "base/text.hpp"
#include "json/text.hpp"
#include "record/names.hpp"
#include "rules/sameness.hpp"

namespace opledger {

Task<StoreHeader> open_header(Store& store, Loop& loop) {
  Record record = co_await store.get(std::string(keys::ledger));
  if (!record) {
    Range any = Range::with_prefix({keys::operation});
    any.limit = 1;
    const Page page = co_await store.scan(any);
    Json fresh = Json::object({{"format", store_format}, {"canonical", canonical_version}, {"id", loop.random_hex()}});
    const std::string half = loop.random_hex();
    fresh.add("secret", half + loop.random_hex());
    Transaction founding{.expected = {{std::string(keys::ledger), 0}},
                         .writes = {{std::string(keys::ledger), fresh.dump()}}};
    if (page.rows.empty()) co_await commit_or_conflict(store, std::move(founding));
    record = co_await store.get(std::string(keys::ledger));
    if (!record)
      throw Error(Code::store_unavailable, "The store has operations but has lost its secret. Restore a backup.");
  }
  const Json header = parse_stored(record.value);
  if (header["format"].integer() != store_format || header["canonical"].integer() != canonical_version) {
    throw Error(Code::store_unavailable,
                concat("The store has format ", header["format"].text(), ", and this opledger reads format ",
                       store_format, ". Use a newer opledger; the store was not changed."));
  }
  co_return StoreHeader{header["id"].string(), header["secret"].string()};
}

LedgerState LedgerState::decode(const Record& record) {
  const Json json = record ? parse_stored(record.value) : Json();
  const auto number = [&](std::string_view pointer) { return json.at(pointer).integer().value_or(0); };
  return {.restores = number("/restores"),
          .guard_is_on = json["guard"].is_true(),
          .restored_at = {Duration(number("/restored_at/wall")), Duration(number("/restored_at/steady")),
                          number("/restored_at/epoch")},
          .identities = json["identities"],
          .declarations = number("/declarations"),
          .fenced_to = json["fenced_to"].string(),
          .version = record.version};
}

std::string LedgerState::encode() const {
  const Json at = Json::object(
      {{"wall", restored_at.wall.count()}, {"steady", restored_at.steady.count()}, {"epoch", restored_at.epoch}});
  return Json::object({{"restores", restores},
                       {"guard", guard_is_on},
                       {"restored_at", at},
                       {"identities", identities},
                       {"declarations", declarations},
                       {"fenced_to", fenced_to}})
      .dump();
}

}  // namespace opledger
