#include "base/time.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"

namespace opledger {
namespace {

constexpr std::array<std::pair<std::string_view, Duration>, 5> units{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

void put_digits(std::string& out, std::size_t end, std::int64_t number) {
  for (; number > 0 && end > 0; number /= 10) out[--end] = static_cast<char>('0' + number % 10);
}

}  // namespace

Elapsed elapsed_between(const Instant& then, const Instant& now) {
  const Duration by_wall = now.wall - then.wall;
  if (then.epoch == now.epoch) {
    const Duration by_steady = std::max(now.steady - then.steady, 0ms);
    // A paused virtual machine's steady clock stands still, so the wall clock can only raise the upper bound.
    return {.least = by_steady, .most = std::max(by_steady, by_wall), .likely = by_steady};
  }
  // Only the part since this epoch began is certain. A wall clock that shows less than that was set back.
  if (by_wall < now.steady) return {.least = now.steady, .most = duration_max, .likely = now.steady};
  return {.least = now.steady, .most = by_wall, .likely = by_wall};
}

std::optional<Duration> parse_duration(std::string_view text) {
  static const RE2 shape(R"((\d{1,12}(?:\.\d{1,6})?) ?(ms|s|m|h|d))");
  double count = 0;
  std::string unit;
  if (!RE2::FullMatch(text, shape, &count, &unit)) return std::nullopt;
  const auto* const found = std::find_if(units.begin(), units.end(), [&](const auto& u) { return u.first == unit; });
  const double milliseconds = count * static_cast<double>(found->second.count());
  if (milliseconds > static_cast<double>(duration_max.count())) return std::nullopt;
  return Duration(std::llround(milliseconds));
}

std::string format_duration(Duration duration) {
  if (duration == 0ms) return "0s";
  for (const auto& [name, size] : units) {
    if (duration % size == 0ms && duration != 24h) return concat(duration / size, name);
  }
  return "24h";
}

std::string format_time(Duration wall) {
  const auto day = std::chrono::floor<std::chrono::days>(wall);
  const std::chrono::year_month_day date{std::chrono::sys_days(day)};
  const std::chrono::hh_mm_ss time(wall - day);
  std::string out = "0000-00-00T00:00:00.000Z";
  put_digits(out, 4, static_cast<int>(date.year()));
  put_digits(out, 7, static_cast<unsigned>(date.month()));
  put_digits(out, 10, static_cast<unsigned>(date.day()));
  put_digits(out, 13, time.hours().count());
  put_digits(out, 16, time.minutes().count());
  put_digits(out, 19, time.seconds().count());
  put_digits(out, 23, time.subseconds().count());
  return out;
}

std::optional<Duration> parse_time(std::string_view text) {
  // A space stands for the plus sign that a URL's query turns into one.
  static const RE2 shape(
      R"((\d{4})-(\d\d)-(\d\d)(?:[Tt ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?: ?[Zz]| ?([-+ ])(\d\d):?(\d\d)?)?)?)");
  std::array<std::string, 10> part;
  if (!RE2::FullMatch(text, shape, part.data(), &part[1], &part[2], &part[3], &part[4], &part[5], &part[6], &part[7],
                      &part[8], &part[9])) {
    return std::nullopt;
  }
  const auto number = [&](std::size_t i) { return static_cast<int>(parse_integer(part[i]).value_or(0)); };
  const auto date = std::chrono::year(number(0)) / number(1) / number(2);
  if (!date.ok() || number(3) > 23 || number(4) > 59 || number(5) > 60 || number(8) > 23 || number(9) > 59) {
    return std::nullopt;
  }
  part[6].resize(3, '0');
  const Duration offset = (1h * number(8) + 1min * number(9)) * (part[7] == "-" ? -1 : 1);
  return std::chrono::sys_days(date).time_since_epoch() + 1h * number(3) + 1min * number(4) + 1s * number(5) +
         1ms * number(6) - offset;
}

Duration parse_moment(std::string_view text, Duration now) {
  if (const auto ago = parse_duration(trimmed(text))) return now - *ago;
  if (const auto time = parse_time(trimmed(text))) return *time;
  throw Error(Code::bad_request, concat("\"", excerpt(text, 60), "\" is not a time. Write a date (2026-03-02), ",
                                        "a time (2026-03-02T10:15:00+01:00) or a span before now (24h)."));
}

}  // namespace opledger
