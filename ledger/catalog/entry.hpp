#pragma once

#include "catalog/revision.hpp"

namespace opledger {

/// One way in which a tool has compared calls. Retries are looked for under each, for good.
struct Comparison {
  /// Stored by number.
  enum class Kind : std::uint8_t {
    usual = 0,
    format_1 = 1,                 // As store format 1 would have under that revision.
    format_1_without_schema = 2,  // The same, in case the schema was edited along with the upgrade.
  };

  std::string id;  // Its `sameness_id`.
  std::string revision;
  std::string history_name;
  Kind kind = Kind::usual;

  /// `tool`, which is of that revision, made to compare in this way.
  [[nodiscard]] Tool applied_to(Tool tool) const;
};

/// What the store knows of one tool, for one tenant or for all.
struct CatalogEntry {
  std::string name;
  std::string tenant;  // Empty for all.
  Source source = Source::unknown;
  std::string configuration;  // A digest that tells which one declared it.
  bool is_dropped = false;

  // Of the revision that holds.
  std::string revision;
  Json digests;
  std::string request_digest;
  Json identity;
  bool read_only = false;
  std::string sameness;

  std::vector<std::string> revisions;  // The latest ones, in the order in which each was first declared.
  std::vector<std::string> names;      // The rest become its `Lineage`.
  std::vector<std::string> history_names;
  std::vector<Comparison> comparisons;
  bool was_edited = false;
  std::int64_t edited_under_guard = 0;

  Json stored;  // The record that it was read from. Its other members are written back.

  [[nodiscard]] std::string key(const Names& ledger_names) const;
  [[nodiscard]] static CatalogEntry decode(std::string_view value);
  [[nodiscard]] std::string encode() const;
};

}  // namespace opledger
