#pragma once

#include "audit/index.hpp"
#include "audit/sealer.hpp"
#include "opledger/query.hpp"

namespace opledger {

/// The operations that match a filter and that a caller may see, newest first, in constant memory.
/// The sealer must have caught up first.
class Listing {
 public:
  /// Throws Error for a cursor that is not ours, or a tenant that the caller may not see.
  Listing(Engine& engine, const Caller& caller, Filter filter);

  Task<std::optional<Operation>> next();

 private:
  Task<bool> read_group();
  Task<> read_unsettled();
  Task<bool> matches(const Operation& operation);

  Engine& engine_;
  const Caller& caller_;
  Filter filter_;
  Listed before_;
  std::vector<std::string> other_terms_;
  std::optional<Rows> rows_;  // Nothing when the index by due time leads.
  std::optional<Row> read_ahead_;
  bool has_read_unsettled_ = false;
  std::set<Listed> group_;
};

[[nodiscard]] Json describe_operation(const Engine& engine, const Operation& operation);
/// `{operations, next_cursor}`.
Task<Json> list_operations(Engine& engine, const Caller& caller, Filter filter);
/// The operation with its first and last events. If some are left out, `next_cursor` gives those after the first ones.
Task<Json> show_operation(Engine& engine, const Caller& caller, std::string operation_id, std::string cursor = {});

/// Null unless it is to be undone, or was.
[[nodiscard]] Json describe_undo(const Operation& op);

}  // namespace opledger
