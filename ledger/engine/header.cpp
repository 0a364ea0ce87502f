#include "engine/header.hpp"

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
  const std::int64_t format = header["format"].integer().value_or(0);
  if (format < 1 || format > store_format || header["canonical"].integer() != canonical_version) {
    throw Error(Code::store_unavailable,
                concat("The store has format ", header["format"].text(), ", and this opledger reads format ",
                       store_format, ". Use a newer opledger; the store was not changed."));
  }
  co_return StoreHeader{header["id"].string(), header["secret"].string(), format};
}

}  // namespace opledger
