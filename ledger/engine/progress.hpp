#pragma once

// Moving an operation on: decide, commit, and only then start the job.

#include "engine/change.hpp"

namespace opledger {

using Edit = std::function<void(Change::Entry&)>;
/// For an edit that must read other records first.
using ReadingEdit = std::function<Task<>(Change&, Change::Entry&)>;

/// Takes the intent's turn, edits the operation, starts what is then due, and commits; again after a conflict.
/// Throws `not_found`, `store_unavailable`, or whatever the edit throws.
Task<Operation> update(Engine& engine, std::string operation_id, Edit edit);
Task<Operation> update_reading(Engine& engine, std::string operation_id, ReadingEdit edit, Limiter::Permit slot = nullptr);

/// Decides an operation's next step. If one is due and there is room for it, it is recorded, and runs on commit.
void drive(Change& change, Change::Entry& entry, Limiter::Permit slot = nullptr);
/// Applies a lookup's findings, after reading who owns each of them.
Task<> apply_findings(Change& change, Change::Entry& entry, Inquiry inquiry, const Findings& findings);

/// Does whatever is due for an operation. It never throws: if the store is away it asks to be woken again.
Task<> wake(Engine& engine, std::string operation_id, Limiter::Permit slot = nullptr);
Task<> resume_in_lane(Engine& engine, std::string operation_id, Limiter::Permit slot);

}  // namespace opledger
