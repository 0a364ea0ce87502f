#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/async.hpp"
#include "json/decimal.hpp"

namespace opledger {

struct Record {
  std::string value;
  std::int64_t version = 0;  // Opaque. Zero means that there is no such record.

  explicit operator bool() const { return version != 0; }
};

struct Row {
  std::string key;
  std::string value;
};

/// The keys from `from` up to, but not including, `to`.
struct Range {
  std::string from;
  std::string to;
  bool descending = false;
  std::size_t limit = 256;

  [[nodiscard]] static Range with_prefix(std::string prefix);
  [[nodiscard]] static Range last_with_prefix(std::string prefix);
};

inline constexpr std::size_t page_bytes_max = 2 << 20;

struct Page {
  std::vector<Row> rows;
  bool more = false;  // It stopped at the limit, or at `page_bytes_max`.
};

struct Write {
  std::string key;
  std::optional<std::string> value;  // Nothing deletes it.
};

/// Adds to one time slot of a counter, unless the slots from `oldest_slot` on would then pass a bound.
struct Addition {
  std::string key;
  std::int64_t slot = 0;
  std::int64_t oldest_slot = 0;
  Decimal amount;
  std::int64_t count = 0;
  std::optional<Decimal> max_amount;
  std::optional<std::int64_t> max_count;
};

enum class Pace : std::uint8_t {
  soon,
  lingering,  // No answer waits for it, so it may wait a moment for others to share its sync.
  alone,      // The loop has nothing else under way, so it may do the sync itself.
};

struct Transaction {
  std::vector<std::pair<std::string, std::int64_t>> expected;  // Keys and their versions.
  std::vector<Write> writes;
  std::vector<Addition> additions;
  std::vector<std::string> events;  // Appended to the log, at positions from 1 with no gaps, in commit order.
  Pace pace = Pace::soon;
};

enum class CommitResult : std::uint8_t {
  committed,
  conflict,
  over_limit,
  indeterminate,  // It may or may not be there when the store is back.
};

/// Ordered keys with text values. Used only on the loop's thread, where its futures also complete.
/// Reads see only what is durable, and throw `store_unavailable` when they cannot be sure of that.
class Store {
 public:
  virtual ~Store() = default;

  virtual Future<Record> get(std::string key) = 0;
  virtual Future<Page> scan(Range range) = 0;
  /// All or nothing, and durable before it ends as committed. Transactions that are ready together share one sync.
  virtual Future<CommitResult> commit(Transaction transaction) = 0;
  /// Rewrites the files, so that values that were overwritten are gone from the disk.
  virtual Future<> scrub() = 0;
  /// Empty when it is healthy.
  [[nodiscard]] virtual std::string fault() const = 0;
  /// Whether other processes use it at the same time.
  [[nodiscard]] virtual bool is_shared() const = 0;
};

/// Commits, and returns false on a conflict. Throws `store_unavailable` for an indeterminate end.
Task<bool> commit_or_conflict(Store& store, Transaction transaction);

/// Reads a range, a page at a time: `while (const Row* row = co_await rows.next())`.
class Rows {
 public:
  Rows(Store& store, Range range) : store_(store), range_(std::move(range)) {}

  /// Valid until the next call.
  Task<const Row*> next();
  /// Empty at the end.
  Task<std::vector<Row>> next_page();

 private:
  Store& store_;
  Range range_;
  bool more_ = true;
  std::vector<Row> page_;
  std::size_t used_ = 0;
};

}  // namespace opledger
