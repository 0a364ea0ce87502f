#pragma once

#include "engine/change.hpp"

namespace opledger {

/// Adds to a change all that follows from one operation's new state: who owns its outcome, who is told, its share of
/// limits, what it undoes or supersedes, and alerts and notices.
Task<> draw_consequences(Change& change, Change::Entry& entry);

/// Counts a new operation against its tool's limits.
void charge_limits(Change& change, Decision& decision);
[[nodiscard]] std::string describe_limits(const Tool& tool);
[[nodiscard]] std::string scope_key(const Names& names, const Tool& tool, std::string_view tenant);

/// The mark that a webhook leaves when it names an outcome that no operation has yet.
[[nodiscard]] std::string early_webhook_key(const Names& names, std::string_view tool, std::string_view outcome_id);

}  // namespace opledger
