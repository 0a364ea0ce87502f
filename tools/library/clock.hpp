#pragma once

#include "io/io_loop.hpp"
#include "store/store.hpp"

namespace opledger {

/// Gives the loop a steady clock that goes on across restarts, for as long as this machine stays up.
Task<> join_machine_epoch(IoLoop& loop, Store& store);

}  // namespace opledger
