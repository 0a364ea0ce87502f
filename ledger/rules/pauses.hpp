#pragma once

// A pause is part of the ledger's state, whose version every commit expects. So once it is durable, no node can record
// an attempt that it covers.

#include "rules/change.hpp"

namespace opledger {

inline constexpr std::size_t pauses_max = 1000;

[[nodiscard]] bool is_paused(const LedgerState& state, const Tool& tool, std::string_view tenant);
/// Adds it to the state and gives its event, unless the same is in force. Throws Error if there are too many.
[[nodiscard]] std::optional<Event> begin_pause(LedgerState& state, StoredPause pause);
/// For an `admin` event.
[[nodiscard]] Json describe_pause(const StoredPause& pause);

/// Keeps back a send that is due.
void hold_for_pause(Decision& d);
/// Makes it due again, once no pause covers it.
void release_from_pause(Decision& d);
/// Pauses the operation's tool if that declares one of its alerts in `pause_on`.
void pause_on_alerts(Change& change, const Entry& entry);

}  // namespace opledger
