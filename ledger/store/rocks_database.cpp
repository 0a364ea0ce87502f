#include "store/rocks_database.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "opledger/error.hpp"
#include "record/names.hpp"

namespace opledger {
namespace {

// Keys that are read one by one, two kinds that only grow, keys that are only scanned, and keys that come and go.
// Files of one growing kind never overlap, so compaction moves them without rewriting them.
enum Family : std::uint8_t { records, history, seals, indexes, due };

constexpr std::size_t mark_digits = 16, mark_check_digits = 8;

// RocksDB's own log file aborts the process when the disk is full, and its errors reach us as statuses anyway.
class Silence final : public rocksdb::Logger {
 public:
  void Logv(const char* /*format*/, va_list /*values*/) override {}
  void Logv(rocksdb::InfoLogLevel /*level*/, const char* /*format*/, va_list /*values*/) override {}
};

// By default each thread counts every comparison of keys.
void stop_counting() { rocksdb::SetPerfLevel(rocksdb::PerfLevel::kDisable); }

void check(const rocksdb::Status& status) {
  if (status.IsCorruption()) {
    throw Error(Code::store_unavailable, concat("The store is damaged: ", excerpt(status.ToString()),
                                                ". Run `opledger repair`, or restore a backup."));
  }
  if (!status.ok()) throw Error(Code::store_unavailable, concat("The store failed: ", excerpt(status.ToString()), "."));
}

[[noreturn]] void refuse_damaged(const std::string& folder, std::string_view cause) {
  throw Error(
      Code::store_unavailable,
      concat(
          "The store in ", folder, " is damaged: ", cause, ". It may have forgotten writes that were sent. Run ",
          "`opledger repair` to keep what is left, or `opledger restore BACKUP --force`. Either turns the guard on."));
}

std::string mark_text(std::uint64_t sequence) {
  const std::string digits = fixed_hex(sequence, mark_digits);
  return concat(digits, sha256_hex({digits}).substr(0, mark_check_digits), '\n');
}

std::optional<std::uint64_t> read_mark(rocksdb::Env* env, const std::string& path) {
  std::string text;
  if (!rocksdb::ReadFileToString(env, path, &text).ok()) return std::nullopt;
  const auto sequence = parse_integer(text.substr(0, mark_digits), 16);
  return sequence && text == mark_text(*sequence) ? std::optional<std::uint64_t>(*sequence) : std::nullopt;
}

void create_mark(rocksdb::Env* env, const std::string& folder, std::uint64_t sequence) {
  check(rocksdb::WriteStringToFile(env, mark_text(sequence), folder + "/mark.new", true));
  check(env->RenameFile(folder + "/mark.new", folder + "/mark"));
  std::unique_ptr<rocksdb::Directory> directory;
  check(env->NewDirectory(folder, &directory));
  check(directory->Fsync());
}

std::vector<rocksdb::ColumnFamilyDescriptor> family_options() {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(8 << 20, 2);
  table.block_size = 16 << 10;
  rocksdb::ColumnFamilyOptions plain;
  plain.write_buffer_size = 8 << 20;
  plain.max_write_buffer_number = 3;
  plain.compression = rocksdb::kLZ4Compression;
  plain.level_compaction_dynamic_level_bytes = true;
  plain.level0_file_num_compaction_trigger = 8;
  plain.level0_slowdown_writes_trigger = 32;
  plain.level0_stop_writes_trigger = 48;
  plain.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));

  // Keys that fall at random are rewritten less often when runs of like size are merged than when levels are kept.
  rocksdb::ColumnFamilyOptions scattered = plain;
  scattered.compaction_style = rocksdb::kCompactionStyleUniversal;
  scattered.level_compaction_dynamic_level_bytes = false;
  scattered.level0_file_num_compaction_trigger = 12;
  scattered.compaction_options_universal.min_merge_width = 4;
  scattered.target_file_size_base = 32 << 20;

  // Every new write first asks for a record that is not there.
  rocksdb::ColumnFamilyOptions filtered = scattered;
  table.block_size = 4 << 10;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  filtered.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  filtered.memtable_whole_key_filtering = true;
  filtered.memtable_prefix_bloom_size_ratio = 0.02;

  // Scans step over every deleted entry that has not been flushed away.
  rocksdb::ColumnFamilyOptions fleeting = plain;
  fleeting.write_buffer_size = 2 << 20;
  fleeting.level0_file_num_compaction_trigger = 1;
  // Each entry is written near the one before, so its place is looked for from there.
  fleeting.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewCappedPrefixTransform(1));

  // Much of the history is hashes in hex, which LZ4 cannot shrink.
  rocksdb::ColumnFamilyOptions growing = plain;
  growing.compression = rocksdb::kZSTD;
  growing.compression_opts.level = 1;
  return {{rocksdb::kDefaultColumnFamilyName, filtered},
          {"history", growing},
          {"seals", growing},
          {"indexes", scattered},
          {"due", fleeting}};
}

// A power cut can leave zeros where the end of the last write should be. RocksDB takes that for damage, though it
// accepts a log that simply ends there. The mark still shows whether anything confirmed is missing.
bool cut_zeros_off_log(rocksdb::Env* env, const std::string& folder) {
  std::vector<std::string> names;
  if (!env->GetChildren(folder, &names).ok()) return false;
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".log"); });
  const auto newest = std::max_element(names.begin(), names.end(), [](const auto& a, const auto& b) {
    return std::pair(a.size(), a) < std::pair(b.size(), b);
  });
  std::string log;
  if (newest == names.end() || !rocksdb::ReadFileToString(env, concat(folder, '/', *newest), &log).ok() ||
      !log.ends_with('\0'))
    return false;
  std::unique_ptr<rocksdb::WritableFile> file;
  return env->ReopenWritableFile(concat(folder, '/', *newest), &file, {}).ok() &&
         file->Truncate(log.find_last_not_of('\0') + 1).ok() && file->Close().ok();
}

Record record_of(const rocksdb::Status& status, std::string value) {
  if (status.IsNotFound()) return {};
  check(status);
  const auto version = version_of(value);
  return {std::move(value), version};
}

}  // namespace

RocksDatabase::RocksDatabase(const RocksOptions& options)
    : env_(options.env != nullptr ? options.env : rocksdb::Env::Default()), is_being_repaired_(options.repair) {
  const std::string mark_path = options.folder + "/mark";
  check(env_->CreateDirIfMissing(options.folder));
  // The mark comes first, so that a database without one has always lost it.
  if (!env_->FileExists(mark_path).ok() && !env_->FileExists(options.folder + "/db").ok())
    create_mark(env_, options.folder, 0);
  const auto mark = read_mark(env_, mark_path);
  if (!mark && !options.repair) refuse_damaged(options.folder, "its high-water mark is missing or unreadable");
  try {
    open_database(options, mark == 0U);
    // RocksDB does not notice a log that was deleted, or cut between two records.
    if (!options.repair && database_->GetLatestSequenceNumber() < mark)
      refuse_damaged(options.folder, "its log ends before the last write that was confirmed");
    if (options.repair) create_mark(env_, options.folder, INT64_MAX);
    check(env_->NewRandomRWFile(mark_path, &mark_, {}));
    const Page last = scan(Range::last_with_prefix({keys::event}));
    if (!last.rows.empty()) last_event_ = keys::position_in(last.rows[0].key);
  } catch (...) {
    close();
    throw;
  }
}

void RocksDatabase::open_database(const RocksOptions& options, bool is_new) {
  rocksdb::DBOptions settings;
  settings.env = env_;
  settings.create_if_missing = is_new;
  settings.create_missing_column_families = is_new || options.repair;
  // The default mode opens happily with everything after a damaged record left out.
  settings.wal_recovery_mode = options.repair ? rocksdb::WALRecoveryMode::kPointInTimeRecovery
                                              : rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  settings.max_total_wal_size = 48 << 20;
  // With no bound, opening reads every table's index, and so takes longer as history grows.
  settings.max_open_files = 4000;
  settings.skip_stats_update_on_db_open = true;
  // Small merges go on beside a large one.
  settings.max_background_jobs = 3;
  settings.max_bgerror_resume_count = 0;
  settings.allow_concurrent_memtable_write = false;
  settings.info_log = std::make_shared<Silence>();
  settings.stats_dump_period_sec = 0;
  settings.stats_persist_period_sec = 0;

  const std::string path = options.folder + "/db";
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = rocksdb::DB::Open(settings, path, family_options(), &families_, &opened);
  if (status.IsCorruption() && cut_zeros_off_log(env_, path))
    status = rocksdb::DB::Open(settings, path, family_options(), &families_, &opened);
  const auto is_damage = [&] {
    return status.IsCorruption() || status.IsInvalidArgument() || status.IsPathNotFound() || status.IsNotFound();
  };
  if (options.repair && is_damage()) {
    create_mark(env_, options.folder, INT64_MAX);
    check(rocksdb::RepairDB(path, settings, family_options()));
    status = rocksdb::DB::Open(settings, path, family_options(), &families_, &opened);
  }
  if (is_damage()) refuse_damaged(options.folder, excerpt(status.ToString()));
  check(status);
  database_.reset(opened);
  // Opening does not read the tables, and a block that is damaged cannot be mended.
  if (options.repair && !database_->VerifyChecksum().ok()) {
    throw Error(Code::store_unavailable,
                "A table of the store is damaged beyond repair. Use `opledger restore BACKUP --force`.");
  }
}

RocksDatabase::~RocksDatabase() {
  if (!mark_is_synced_) mark_->Sync().PermitUncheckedError();
  close();
}

void RocksDatabase::close() {
  if (!database_) return;
  for (auto* family : families_) database_->DestroyColumnFamilyHandle(family).PermitUncheckedError();
  database_.reset();
}

rocksdb::ColumnFamilyHandle* RocksDatabase::family_of(std::string_view key) const {
  switch (key.empty() ? '\0' : key[0]) {
    case keys::event: return families_[history];
    case keys::seal: return families_[seals];
    case keys::posting:
    case keys::history:
    case keys::total: return families_[indexes];
    case keys::due: return families_[due];
    default: return families_[records];
  }
}

Record RocksDatabase::get(const std::string& key) const {
  std::string value;
  const auto status = database_->Get({}, family_of(key), key, &value);
  return record_of(status, std::move(value));
}

std::optional<Record> RocksDatabase::get_from_memory(const std::string& key) const {
  stop_counting();
  rocksdb::ReadOptions options;
  options.read_tier = rocksdb::kBlockCacheTier;
  std::string value;
  const auto status = database_->Get(options, family_of(key), key, &value);
  // For a table that is not open yet, RocksDB answers "found" and gives no value.
  if (!status.IsNotFound() && (!status.ok() || value.empty())) return std::nullopt;
  return record_of(status, std::move(value));
}

Page RocksDatabase::scan(const Range& range) const {
  Page page;
  if (range.from >= range.to) return page;
  const rocksdb::Slice from(range.from);
  const rocksdb::Slice to(range.to);
  rocksdb::ReadOptions options;
  options.iterate_lower_bound = &from;
  options.iterate_upper_bound = &to;
  options.fill_cache = false;
  const std::unique_ptr<rocksdb::Iterator> row(database_->NewIterator(options, family_of(range.from)));
  std::size_t bytes = 0;
  for (range.descending ? row->SeekToLast() : row->SeekToFirst(); row->Valid();
       range.descending ? row->Prev() : row->Next()) {
    page.rows.push_back({row->key().ToString(), row->value().ToString()});
    bytes += row->value().size();
    page.more = page.rows.size() >= range.limit || bytes >= page_bytes_max;
    if (page.more) break;
  }
  check(row->status());
  return page;
}

void RocksDatabase::write(const Batch& batch) {
  stop_counting();
  rocksdb::WriteBatch merged;
  bool founds_ledger = false;
  // Not sorted: after a lost manifest, RocksDB's repair keeps each batch only up to its first key of a family that has
  // no table yet. In this order that is never the mark of a seal without the seal.
  for (const Write* write : batch.writes()) {
    auto* family = family_of(write->key);
    founds_ledger = founds_ledger || write->key == keys::ledger;
    if (write->value) {
      check(merged.Put(family, write->key, *write->value));
    } else {
      // A due entry is written once, so it and its deletion can vanish together at the next flush.
      check(family == families_[due] ? merged.SingleDelete(family, write->key) : merged.Delete(family, write->key));
    }
  }
  for (const auto& [key, value] : batch.counters()) check(merged.Put(family_of(key), key, value));
  std::int64_t position = last_event_;
  for (const auto event : batch.events())
    check(merged.Put(families_[history], keys::at(keys::event, ++position), event));

  rocksdb::WriteOptions options;
  options.sync = true;
  options.memtable_insert_hint_per_batch = merged.Count() > 16;
  check(database_->Write(options, &merged));
  last_event_ = position;
  write_mark();
  // The secret must outlive a lost log, or a repaired store could not derive its keys again.
  if (founds_ledger) flush();
}

// It may lag after a power cut, since it is synced only now and then, but it never leads.
void RocksDatabase::write_mark() {
  if (is_being_repaired_) return;
  check(mark_->Write(0, mark_text(database_->GetLatestSequenceNumber())));
  mark_is_synced_ = false;
}

void RocksDatabase::sync_mark() {
  if (!std::exchange(mark_is_synced_, true)) check(mark_->Sync());
}

void RocksDatabase::accept_losses() {
  is_being_repaired_ = false;
  flush();
  write_mark();
  sync_mark();
}

void RocksDatabase::flush() const { check(database_->Flush({}, families_)); }

void RocksDatabase::scrub() const {
  flush();
  rocksdb::CompactRangeOptions options;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.exclusive_manual_compaction = false;
  for (const Family family : {records, history})
    check(database_->CompactRange(options, families_[family], nullptr, nullptr));
}

void RocksDatabase::copy_to(const std::string& folder) const {
  rocksdb::Checkpoint* made = nullptr;
  check(rocksdb::Checkpoint::Create(database_.get(), &made));
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint(made);
  std::uint64_t sequence = 0;
  check(checkpoint->CreateCheckpoint(folder + "/db", 0, &sequence));
  create_mark(env_, folder, sequence);
}

}  // namespace opledger
