#pragma once

#include <optional>
#include <string>

#include "record/operation.hpp"
#include "store/transaction.hpp"

namespace opledger {

/// An entry of the index by due time. Every unsettled or outstanding operation has one, so the index also lists those.
struct DueEntry {
  std::optional<Duration> wall;  // Nothing if only a person or a new declaration can move it on.
  std::string operation_id;
  Status status = Status::queued;
  std::string tenant;
  std::string tool;
  std::int64_t opened_us = 0;
  std::optional<Duration> doubted_since;  // Wall clock.
  Outstanding outstanding = Outstanding::nothing;
};

/// Empty if the operation needs no entry.
[[nodiscard]] std::string due_key(const Operation& operation);
[[nodiscard]] std::string due_value(const Operation& operation);
/// An entry for work that is no operation, under an id of the same length. It counts as queued.
[[nodiscard]] Write due_at_once(const std::string& id, const std::string& tenant, const Instant& now);
/// Entries due before `wall` sort before this key.
[[nodiscard]] std::string due_bound(Duration wall);
[[nodiscard]] DueEntry decode_due(std::string_view key, std::string_view value);

}  // namespace opledger
