#pragma once

// Taking a write back. An operation that is to be undone decides about that itself, whenever it is woken; the others
// that bear on it only wake it. The writes of a request form a chain, along which the turn passes from the newest on.

#include "rules/change.hpp"

namespace opledger {

void on_undo_asked(Entry& entry, const input::UndoAsked& asked);
/// A person's ruling on a write whose undo has failed. Throws Error.
void on_undo_resolved(Entry& entry, const Ruling& ruling, const std::string& token);
/// Drops it, opens its undo, waits, or passes the turn on.
void pursue_undo(Change& change, Entry& entry);
/// What follows from a new state for the operation's own undoing, and for the write that it undoes.
void follow_undo(Change& change, Entry& entry);
void fail_undo(Entry& entry, const std::string& reason);
/// Ends it as reversed, by this operation.
void reverse(Entry& entry, const std::string& undo_id);

/// The write that a caller's new undo is for, if the ledger could undo that too. Throws Error if another undo has come
/// first, unless the call takes that one's place.
[[nodiscard]] Entry* write_to_undo(Change& change, const PreparedCall& call, const Entry* replaced);

}  // namespace opledger
