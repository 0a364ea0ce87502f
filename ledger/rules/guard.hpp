#pragma once

#include "record/event.hpp"
#include "record/state.hpp"
#include "tool/tool.hpp"

namespace opledger {

/// The store may have forgotten writes: counts a restore and turns the guard on. Gives the event for that.
[[nodiscard]] Event begin_guard(LedgerState& state, const Instant& now, std::string_view cause);
/// If so, the lost history may have sent its writes as the tool was before: elsewhere, or under other ids.
[[nodiscard]] bool was_edited_under_guard(const Tool& tool, const LedgerState& state);
/// Begins the guard for a store that notices it by itself, from the record of the ledger's state.
[[nodiscard]] Transaction guard_after_failover(const Record& state_record, const Instant& now, std::string_view salt);

}  // namespace opledger
