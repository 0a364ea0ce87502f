#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opledger/call.hpp"

namespace opledger {

using namespace std::chrono_literals;

/// One reading of both clocks.
struct Instant {
  Duration wall{};         // Since 1970. It may jump either way.
  Duration steady{};       // Since the store was first opened in this epoch. It never jumps.
  std::int64_t epoch = 0;  // Steady readings compare only within one epoch: one boot of one machine.
};

/// Bounds on a span of real time, which a jumping wall clock or a reboot makes inexact.
struct Elapsed {
  Duration least{};   // For waits that must not end early.
  Duration most{};    // For lifetimes that must not stretch.
  Duration likely{};  // For everything that is not a matter of safety.
};

inline constexpr Duration duration_max = std::chrono::hours(24 * 365 * 100);

[[nodiscard]] Elapsed elapsed_between(const Instant& then, const Instant& now);

/// "250ms", "30s", "1.5m", "24h", "7d".
[[nodiscard]] std::optional<Duration> parse_duration(std::string_view text);
[[nodiscard]] std::string format_duration(Duration duration);
/// RFC 3339 in UTC, with milliseconds.
[[nodiscard]] std::string format_time(Duration wall);
/// A date, or a date and time with any offset. Without an offset it is UTC.
[[nodiscard]] std::optional<Duration> parse_time(std::string_view text);
/// A time as people type it: what `parse_time` takes, or a duration before `now`. Throws Error.
[[nodiscard]] Duration parse_moment(std::string_view text, Duration now);

}  // namespace opledger
