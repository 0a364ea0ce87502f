#pragma once

#include "audit/history.hpp"
#include "audit/listing.hpp"

namespace opledger {

/// Text that is produced a piece at a time, in constant memory.
class Export {
 public:
  virtual ~Export() = default;

  /// Empty at the end.
  virtual Task<std::string> next_piece() = 0;
  /// How many lines there will be, if that is known.
  [[nodiscard]] virtual std::optional<std::int64_t> lines() const = 0;
};

/// "jsonl" gives the events, which `verify` can check if none was filtered out. "csv" gives one row for each
/// operation. `caller` must outlive the export. Throws Error.
Task<std::unique_ptr<Export>> begin_export(Engine& engine, const Caller& caller, std::string format, Filter filter);

/// Quoted where needed, and made harmless if a spreadsheet would run it as a formula.
[[nodiscard]] std::string csv_cell(std::string text);

}  // namespace opledger
