#include "engine/reading.hpp"

#include "record/large_values.hpp"
#include "record/names.hpp"

namespace opledger {

Task<std::optional<Operation>> read_operation(Store& store, std::string operation_id) {
  const auto place = ref_of(operation_id);
  if (!place) co_return std::nullopt;
  // The head first: an operation moves from there to its own key, and never back.
  const std::vector<std::string> homes{keys::head(place->intent), keys::earlier(*place)};
  for (const auto& key : homes) {
    const Record record = co_await store.get(key);
    if (!record) break;
    Operation operation = decode_operation(record.value);
    if (operation.id != operation_id) continue;
    for (const auto& large : large_values) {
      if (!large.is_apart(operation)) continue;
      const Record value = co_await store.get(large.key(operation));
      operation.*large.member = decode_large_value(value);
    }
    co_return operation;
  }
  co_return std::nullopt;
}

Task<Operation> read_visible(Store& store, const Caller& caller, std::string operation_id) {
  auto operation = co_await read_operation(store, operation_id);
  if (!operation || !caller.covers(operation->tenant)) {
    throw Error(Code::not_found, concat("There is no operation ", excerpt(operation_id, 60), "."));
  }
  co_return std::move(*operation);
}

}  // namespace opledger
