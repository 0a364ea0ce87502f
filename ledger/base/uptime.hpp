#pragma once

#include <ctime>

#include "base/time.hpp"

namespace opledger {

/// The machine's time since boot, which goes on while it sleeps.
[[nodiscard]] inline Duration uptime() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Duration(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

}  // namespace opledger
