#pragma once

#include <cstddef>

namespace opledger {

/// Work on fewer bytes than this is done where it comes up, and the rest away from the deciding thread.
inline constexpr std::size_t light_bytes_max = 16 << 10;

}  // namespace opledger
