#pragma once

// A hold's record says whether it is confirmed or has lapsed. A confirm opens, and a hold lapses, only in a transaction
// that changes that record, so one of the two always comes first.

#include "rules/change.hpp"

namespace opledger {

/// Begins the hold of a write that has just taken effect, or moves it to the provider's new expiry.
void time_hold(Change& change, Entry& entry);
/// Lets it lapse if its time has come.
void watch_hold(Change& change, Entry& entry);

/// Ends a lapsed hold whose tool has no undo.
void leave_to_provider(Entry& entry);
/// True, and a person is asked, if a history that a restore has lost may have confirmed it.
[[nodiscard]] bool doubt_hold(Change& change, Entry& entry);

/// The write that a new confirm is for. Throws Error if there is none, or it is too late.
[[nodiscard]] Entry& hold_to_confirm(Change& change, const PreparedCall& call);
/// Whether the hold that an earlier confirm or undo was for is gone, and the provider has given its id to another.
[[nodiscard]] bool is_for_a_later_write(Change& change, const PreparedCall& call, const Operation& earlier);
/// Brings a confirm's new state to its hold.
void follow_confirm(Change& change, Entry& confirm);
/// One of the hold's confirms that is in effect or may yet be, or null.
[[nodiscard]] const Entry* standing_confirm(Change& change, const Operation& op);

/// Empty unless the hold waits for a confirm.
[[nodiscard]] std::string lapses_at(const Operation& op);

}  // namespace opledger
