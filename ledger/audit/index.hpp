#pragma once

// The indexes that queries use. They are built from events, off the write path.

#include <map>
#include <set>

#include "engine/engine.hpp"
#include "json/stored.hpp"

namespace opledger {

/// An operation's place in listings: when it opened, then its id.
struct Listed {
  std::int64_t opened_us = 0;
  std::string operation_id;

  auto operator<=>(const Listed&) const = default;
};

/// A term is one value of one filter, such as the actor "u_31". Its postings are grouped by when operations opened,
/// so that one key can serve all that opened at about the same time.
[[nodiscard]] std::string term_prefix(const Names& names, std::string_view filter, std::string_view value);
[[nodiscard]] std::string group_prefix(const std::string& term, std::int64_t opened_us);
[[nodiscard]] std::string_view group_of(std::string_view posting_key);
[[nodiscard]] std::vector<Listed> read_postings(const Row& row);

struct Tally {
  std::int64_t count = 0;
  std::int64_t replays = 0;
  Decimal amount;

  void add(const Tally& other);
  [[nodiscard]] static Tally decode(std::string_view text);
  [[nodiscard]] std::string encode() const;
};

/// Totals are kept for each hour in which operations opened, and each tenant, tool, currency and status.
[[nodiscard]] std::string total_prefix(Duration wall);

/// What a run of events adds to the indexes. It may be filled on any thread.
class IndexBuilder {
 public:
  IndexBuilder(const Names& names, std::int64_t first_position)
      : names_(names), suffix_(fixed_hex(first_position, 12)) {}

  void add(std::int64_t position, std::string_view event_line);
  /// Sorted by key.
  [[nodiscard]] std::vector<Write> take_writes();
  [[nodiscard]] std::map<std::string, Tally> take_totals() { return std::move(totals_); }

 private:
  void post(const Listed& operation, std::string_view filter, std::string_view value);
  void tally(const Listed& operation, const StoredObject& event, std::string_view status, const Tally& change,
             bool has_currency = true);

  Names names_;
  std::string suffix_;
  std::unordered_map<std::string, std::string> terms_;
  std::unordered_map<std::string, std::string> values_;
  std::map<std::string, Tally> totals_;
};

/// The positions of an operation's events that have been sealed.
Task<std::vector<std::int64_t>> positions_of(Store& store, std::string operation_id);

}  // namespace opledger
