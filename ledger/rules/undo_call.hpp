#pragma once

#include "rules/change.hpp"

namespace opledger {

/// Gives a write its `undo_id`: a new operation, or a caller's that is the same write. Or it tells what is in the way
/// for now. Throws Error, with nothing changed, if that will not pass.
[[nodiscard]] std::optional<std::string> open_undo(Change& change, Entry& target);

}  // namespace opledger
