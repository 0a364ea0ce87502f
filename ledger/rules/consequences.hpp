#pragma once

#include "rules/change.hpp"

namespace opledger {

/// Adds to a change all that follows from one operation's new state: who owns its outcome, who is told, its share of
/// limits, what it undoes or supersedes, and alerts and notices.
void draw_consequences(Change& change, Entry& entry);

/// The id of the operation of the same tool and tenant that owns an outcome id; empty if none does.
[[nodiscard]] std::string owner_of(Change& change, const Entry& entry, const std::string& outcome_id);
/// Those of the outcome ids that other operations own.
[[nodiscard]] std::vector<std::string> owned_elsewhere(Change& change, const Entry& entry,
                                                       std::vector<std::string> outcome_ids);
/// The key under which an outcome of the tool with this name is owned, or will be.
[[nodiscard]] std::string owner_key(Change& change, const std::string& tenant, const std::string& tool,
                                    const std::string& outcome_id);

[[nodiscard]] std::string scope_key(const Names& names, const Tool& tool, std::string_view tenant);

/// The mark that a webhook leaves when it names an outcome that no operation has yet.
[[nodiscard]] std::string early_webhook_key(const Names& names, const Tool& tool, std::string_view outcome_id);

}  // namespace opledger
