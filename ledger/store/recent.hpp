#pragma once

#include <mutex>
#include <optional>

#include "store/batch.hpp"

namespace opledger {

/// Some of the records that were written last, since an operation's next step reads what its last one wrote.
/// Only the committer changes it: it forgets a key before writing it, and keeps the value once that is durable.
class RecentRecords {
 public:
  [[nodiscard]] std::optional<Record> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const Slot& slot = slot_of(key);
    return slot.record && slot.key == key ? std::optional(slot.record) : std::nullopt;
  }

  void forget(const std::string& key) {
    const std::lock_guard lock(mutex_);
    if (Slot& slot = slot_of(key); slot.key == key) slot.record.version = 0;
  }

  void keep(const Write& write) {
    if (!write.value || write.value->size() > value_bytes_max) return forget(write.key);
    const std::int64_t version = version_of(*write.value);
    const std::lock_guard lock(mutex_);
    Slot& slot = slot_of(write.key);
    slot.key = write.key;
    slot.record.value = *write.value;
    slot.record.version = version;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    slots_.assign(slot_count, {});
  }

 private:
  static constexpr std::size_t slot_count = 4096, value_bytes_max = 2048;

  struct Slot {
    std::string key;
    Record record;
  };

  Slot& slot_of(const std::string& key) { return slots_[std::hash<std::string>()(key) % slot_count]; }

  std::mutex mutex_;
  std::vector<Slot> slots_{slot_count};
};

}  // namespace opledger
