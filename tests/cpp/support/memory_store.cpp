#include "support/memory_store.hpp"

#include "record/names.hpp"
#include "store/batch.hpp"

namespace opledger::testing {

Record MemoryStore::read(const std::string& key) const {
  const auto found = disk_.records.find(key);
  return found == disk_.records.end() ? Record() : Record{found->second, version_of(found->second)};
}

// A slow read gives what was true when it began, so that it can be stale by the time it is used.
template <class T>
Future<T> MemoryStore::answer(T value) {
  if (!is_down_ && (slow_read_percent == 0 || static_cast<int>(loop_.random() % 100) >= slow_read_percent))
    return Future<T>(std::move(value));
  const Promise<T> promise;
  if (is_down_) promise.fail(std::make_exception_ptr(Error(Code::store_unavailable, fault())));
  loop_.after(Duration(loop_.random() % 4), [promise, value = std::move(value)] { promise.set(value); });
  return promise.future();
}

Future<Record> MemoryStore::get(std::string key) { return answer(read(key)); }

Future<Page> MemoryStore::scan(Range range) {
  Page page;
  auto first = disk_.records.lower_bound(range.from);
  auto last = disk_.records.lower_bound(std::max(range.from, range.to));
  while (first != last && !page.more) {
    const auto& [key, value] = range.descending ? *--last : *first++;
    page.rows.push_back({key, value});
    page.more = page.rows.size() >= range.limit;
  }
  return answer(std::move(page));
}

Future<CommitResult> MemoryStore::commit(Transaction transaction) {
  if (is_down_) return Future<CommitResult>(CommitResult::indeterminate);
  if (unsynced_.empty()) loop_.after(sync_time, [this] { sync(); });
  return unsynced_.emplace_back(std::move(transaction), Promise<CommitResult>()).second.future();
}

std::vector<CommitResult> MemoryStore::apply() {
  Batch batch([this](const std::string& key) { return read(key); });
  std::vector<CommitResult> endings;
  endings.reserve(unsynced_.size());
  for (const auto& waiting : unsynced_) endings.push_back(batch.add(waiting.first));
  for (const Write* write : batch.writes()) {
    if (write->value) bytes_written += write->value->size();
    if (write->value) disk_.records[write->key] = *write->value;
    if (!write->value) disk_.records.erase(write->key);
  }
  for (const auto& [key, value] : batch.counters()) disk_.records[key] = value;
  for (const auto event : batch.events()) disk_.records[keys::at(keys::event, ++disk_.last_event)] = event;
  return endings;
}

void MemoryStore::sync() {
  ++syncs;
  const auto failure = std::exchange(failure_, std::nullopt);
  const std::vector<CommitResult> endings = !failure || failure->first ? apply() : std::vector<CommitResult>();
  if (failure) {
    is_down_ = true;
    loop_.after(failure->second, [this] { is_down_ = false; });
  }
  const auto waiting = std::exchange(unsynced_, {});
  for (std::size_t i = 0; i < waiting.size(); ++i)
    waiting[i].second.set(failure ? CommitResult::indeterminate : endings[i]);
}

}  // namespace opledger::testing
