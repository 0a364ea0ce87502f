#pragma once

// Reading operations, with no intent to change them.

#include "engine/caller.hpp"
#include "record/operation.hpp"
#include "store/store.hpp"

namespace opledger {

/// The operation as it is stored, or nothing if there is none with that id.
Task<std::optional<Operation>> read_operation(Store& store, std::string operation_id);
/// Throws `not_found` also for another tenant's.
Task<Operation> read_visible(Store& store, const Caller& caller, std::string operation_id);

}  // namespace opledger
