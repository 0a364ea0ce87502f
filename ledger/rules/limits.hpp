#pragma once

// Limits, and when a write needs approval. Both rest on counters, whose bounds the store checks as it commits, so that
// calls need not conflict over them. A decision first takes every bound to hold. If the store says otherwise, it is
// made again with the counters in sight.

#include "rules/change.hpp"

namespace opledger {

/// Counts a new operation, and gives the reason if it needs approval. Throws Error, and counts nothing, past a limit.
[[nodiscard]] std::optional<std::string> count_new_write(Change& change, Entry& entry, bool follows_denial);
/// Throws Error if a bound that comes from the facts no longer holds.
void check_limits_again(Change& change, Entry& entry);
/// For a write that is found to have taken effect before it was counted.
void count_without_bounds(Change& change, Entry& entry);
/// Brings the counters up to date with the operation's state.
void adjust_counters(Change& change, Entry& entry);

[[nodiscard]] bool counts_against_limits(Status status);
/// It awaits approval, and is not yet counted as waiting on its resource.
[[nodiscard]] bool waits_uncounted(const Operation& op);
/// What a tool's bounds, conditions and currency may refer to.
[[nodiscard]] Bindings bindings_of(const Operation& op);

}  // namespace opledger
