#pragma once

#include <map>

#include "store/store.hpp"

namespace opledger {

/// A store's contents, in memory.
struct MemoryRecords {
  std::map<std::string, std::string> records;
  std::int64_t last_event = 0;

  [[nodiscard]] Record read(const std::string& key) const;
  [[nodiscard]] Page scan(const Range& range) const;
  /// As one batch.
  std::vector<CommitResult> apply(const std::vector<const Transaction*>& transactions);
};

/// For rehearsals and users' tests. It ends with its process.
class VolatileStore final : public Store {
 public:
  Future<Record> get(std::string key) override { return Future<Record>(contents.read(key)); }
  Future<Page> scan(Range range) override { return Future<Page>(contents.scan(range)); }
  Future<CommitResult> commit(Transaction transaction) override {
    if (!keeps_events) transaction.events.clear();
    return Future<CommitResult>(contents.apply({&transaction}).front());
  }
  Future<> scrub() override { return Future<>(std::monostate()); }
  [[nodiscard]] std::string fault() const override { return {}; }
  [[nodiscard]] bool is_shared() const override { return false; }

  MemoryRecords contents;
  bool keeps_events = true;
};

}  // namespace opledger
