#include "record/large_values.hpp"

#include "base/text.hpp"
#include "record/names.hpp"

namespace opledger {

std::string LargeValue::key(const Operation& op) const { return concat(keys::large_value, op.id, letter); }

Json decode_large_value(const Record& record) {
  if (!record) throw Error(Code::store_unavailable, "The store has lost a part of an operation.");
  return Json::from_dump(record.value);
}

std::string encode_apart(Operation& op, const StoredValues& stored, std::vector<Write>& writes) {
  StoredValues set_aside;
  for (std::size_t i = 0; i < large_values.size(); ++i) {
    const LargeValue& large = large_values[i];
    Json& value = op.*large.member;
    // A value stays apart even when it is erased, so that a reader of the older record never finds its key missing.
    // What format 1 opened keeps that shape, since a command that only reads does not upgrade the store.
    const bool was_apart = large.is_apart(op);
    if (!was_apart && (value.is_null() || op.revision.empty() || value.size_in_bytes() < apart_bytes_min)) continue;
    if (!was_apart) op.apart += large.letter;
    if (std::string text = value.dump(); !was_apart || text != stored[i].dump())
      writes.push_back({large.key(op), std::move(text)});
    std::swap(value, set_aside[i]);
  }
  std::string record = encode(op);
  for (std::size_t i = 0; i < large_values.size(); ++i) {
    if (large_values[i].is_apart(op)) std::swap(op.*large_values[i].member, set_aside[i]);
  }
  return record;
}

}  // namespace opledger
