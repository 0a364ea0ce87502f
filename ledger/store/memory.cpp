#include "store/memory.hpp"

#include "record/names.hpp"
#include "store/batch.hpp"

namespace opledger {

Record MemoryRecords::read(const std::string& key) const {
  const auto found = records.find(key);
  return found == records.end() ? Record() : Record{found->second, version_of(found->second)};
}

Page MemoryRecords::scan(const Range& range) const {
  Page page;
  auto first = records.lower_bound(range.from);
  auto last = records.lower_bound(std::max(range.from, range.to));
  while (first != last && !page.more) {
    const auto& [key, value] = range.descending ? *--last : *first++;
    page.rows.push_back({key, value});
    page.more = page.rows.size() >= range.limit;
  }
  return page;
}

std::vector<CommitResult> MemoryRecords::apply(const std::vector<const Transaction*>& transactions) {
  Batch batch([this](const std::string& key) { return read(key); });
  std::vector<CommitResult> endings;
  endings.reserve(transactions.size());
  for (const Transaction* transaction : transactions) endings.push_back(batch.add(*transaction));
  for (const Write* write : batch.writes()) {
    if (write->value) records[write->key] = *write->value;
    if (!write->value) records.erase(write->key);
  }
  for (const auto& [key, value] : batch.counters()) records[key] = value;
  for (const auto event : batch.events()) records[keys::at(keys::event, ++last_event)] = event;
  return endings;
}

}  // namespace opledger
