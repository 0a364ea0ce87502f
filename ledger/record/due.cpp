#include "record/due.hpp"

#include "base/text.hpp"
#include "json/text.hpp"
#include "record/names.hpp"

namespace opledger {
namespace {

constexpr std::size_t time_length = 12, id_length = 36;
constexpr Duration never{0xffff'ffff'ffff};

Duration wall_at(const Operation& operation, Duration likely_age) {
  return operation.age.read_at.wall + (likely_age - operation.age.likely);
}

}  // namespace

std::string due_bound(Duration wall) {
  return keys::of(keys::due, fixed_hex(std::max(wall, 0ms).count(), time_length));
}

// The state is in the key because a store may rely on each key of this index being written only once.
std::string due_key(const Operation& operation) {
  if (is_settled(operation.status) && !operation.next_step) return {};
  const Duration wall = operation.next_step ? wall_at(operation, *operation.next_step) : never;
  return concat(due_bound(wall), operation.id, name_of(operation.status));
}

std::string due_value(const Operation& operation) {
  std::string value = R"({"tenant":)";
  append_quoted(value, operation.tenant);
  append_quoted(value += R"(,"tool":)", operation.tool);
  append(value, R"(,"opened_us":)", operation.opened_us);
  if (operation.doubt) append(value, R"(,"doubted_since":)", wall_at(operation, operation.doubt->since).count());
  return std::move(value += '}');
}

DueEntry decode_due(std::string_view key, std::string_view value) {
  const Json json = parse_stored(value);
  DueEntry entry{.operation_id = std::string(key.substr(1 + time_length, id_length)),
                 .status = status_named(key.substr(1 + time_length + id_length)).value_or(Status::unknown),
                 .tenant = json["tenant"].string(),
                 .tool = json["tool"].string(),
                 .opened_us = json["opened_us"].integer().value_or(0)};
  if (const Duration wall(keys::position_in(key.substr(0, 1 + time_length))); wall != never) entry.wall = wall;
  if (const auto since = json["doubted_since"].integer()) entry.doubted_since = Duration(*since);
  return entry;
}

}  // namespace opledger
