#include "record/due.hpp"

#include "base/text.hpp"
#include "json/text.hpp"
#include "record/names.hpp"

namespace opledger {
namespace {

constexpr std::size_t time_length = 12, id_length = 36;
constexpr Duration never{0xffff'ffff'ffff};

}  // namespace

std::string due_bound(Duration wall) {
  return keys::of(keys::due, fixed_hex(std::max(wall, 0ms).count(), time_length));
}

// The state is in the key because a store may rely on each key of this index being written only once.
std::string due_key(const Operation& operation) {
  const auto wake = operation.next_wake();
  const std::string_view outstanding = name_of(operation.outstanding());
  if (is_settled(operation.status) && !wake && outstanding.empty()) return {};
  return concat(due_bound(wake ? operation.wall_at(*wake) : never), operation.id, name_of(operation.status),
                outstanding.empty() ? "" : " ", outstanding);
}

Write due_at_once(const std::string& id, const std::string& tenant, const Instant& now) {
  Operation stand_in{.id = id, .tenant = tenant, .opened_us = now.wall.count() * 1000, .next_step = 0ms};
  stand_in.age.read_at = now;
  return {due_key(stand_in), due_value(stand_in)};
}

std::string due_value(const Operation& operation) {
  std::string value = R"({"tenant":)";
  append_quoted(value, operation.tenant);
  append_quoted(value += R"(,"tool":)", operation.tool);
  append(value, R"(,"opened_us":)", operation.opened_us);
  if (operation.doubt) append(value, R"(,"doubted_since":)", operation.wall_at(operation.doubt->since).count());
  return std::move(value += '}');
}

DueEntry decode_due(std::string_view key, std::string_view value) {
  const Json json = parse_stored(value);
  const std::string_view states = key.substr(1 + time_length + id_length);
  const auto space = std::min(states.find(' '), states.size());
  DueEntry entry{.operation_id = std::string(key.substr(1 + time_length, id_length)),
                 .status = status_named(states.substr(0, space)).value_or(Status::unknown),
                 .tenant = json["tenant"].string(),
                 .tool = json["tool"].string(),
                 .opened_us = json["opened_us"].integer().value_or(0),
                 .outstanding = outstanding_named(trimmed(states.substr(space)))};
  if (const Duration wall(keys::position_in(key.substr(0, 1 + time_length))); wall != never) entry.wall = wall;
  if (const auto since = json["doubted_since"].integer()) entry.doubted_since = Duration(*since);
  return entry;
}

}  // namespace opledger
