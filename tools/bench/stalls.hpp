#pragma once

#include "rig.hpp"

namespace opledger::bench {

/// The longest that anyone else waits while the server works on each of the worst inputs that its limits allow.
void stalls(Rig& rig);

}  // namespace opledger::bench
