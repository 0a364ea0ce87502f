#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// Has a request or one operation taken back, waits for that, and reports how far it has come. Throws Error.
Task<Json> undo(Engine& engine, const Caller& caller, Undo asked);

/// Whether this id in the index by due time is that of a request whose writes are still to be marked for undoing.
[[nodiscard]] bool is_undo_plan(std::string_view id);
/// Marks them. If the store is away it asks to be woken again.
Task<> resume_undo_plan(Engine& engine, std::string id);

}  // namespace opledger
