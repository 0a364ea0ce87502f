#pragma once

#include <array>
#include <chrono>
#include <memory>

#include "store/batch.hpp"
#include "store/rocks.hpp"

namespace rocksdb {
class DB;
class ColumnFamilyHandle;
class RandomRWFile;
}  // namespace rocksdb

namespace opledger {

/// One open RocksDB, with blocking calls that throw `store_unavailable`. Only one thread may write.
class RocksDatabase {
 public:
  explicit RocksDatabase(const RocksOptions& options);
  RocksDatabase(const RocksDatabase&) = delete;
  RocksDatabase& operator=(const RocksDatabase&) = delete;
  ~RocksDatabase();

  [[nodiscard]] Record get(const std::string& key) const;
  /// Nothing if the answer would have to wait for the disk.
  [[nodiscard]] std::optional<Record> get_from_memory(const std::string& key) const;
  [[nodiscard]] Page scan(const Range& range) const;

  /// Syncs the batch, then raises the high-water mark.
  void write(const Batch& batch);
  void sync_mark();
  void accept_losses();
  void scrub() const;
  void copy_to(const std::string& folder) const;

 private:
  void open_database(const RocksOptions& options, bool is_new);
  void close();
  void write_mark();
  void flush() const;
  [[nodiscard]] rocksdb::ColumnFamilyHandle* family_of(std::string_view key) const;

  rocksdb::Env* env_;
  std::unique_ptr<rocksdb::DB> database_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
  std::unique_ptr<rocksdb::RandomRWFile> mark_;
  bool mark_is_synced_ = true;
  bool is_being_repaired_;
  std::int64_t last_event_ = 0;
};

}  // namespace opledger
