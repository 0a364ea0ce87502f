#include "json/fields.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger {

std::string dotted(std::string_view pointer) {
  std::vector<std::string> steps;
  if (!pointer.empty()) pointer.remove_prefix(1);
  for (const auto step : split(pointer, '/')) steps.push_back(excerpt(unescaped_step(step), 80));
  return join(steps, ".");
}

void Field::refuse(std::string_view problem) const {
  throw Error(Code::bad_request, concat(pointer_.empty() ? "The top level" : dotted(pointer_), " ", problem), pointer_);
}

Field Field::operator[](std::string_view name) const { return Field(json()[name], child_pointer(pointer_, name)); }

Field Field::required(std::string_view name) const {
  Field child = (*this)[name];
  if (!child) child.refuse("is required.");
  return child;
}

void Field::allow_only(std::span<const std::string_view> names) const {
  if (*this && !json().is_object()) refuse("must be an object with keys and values.");
  for (const auto& [name, member] : json().members()) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      (*this)[name].refuse(
          concat("is not a known key. The nearest is \"", nearest(name, {names.begin(), names.end()}), "\"."));
    }
    if (json().find(name) != &member) (*this)[name].refuse("appears twice.");
  }
}

std::string Field::text(std::string_view otherwise) const {
  if (!*this) return std::string(otherwise);
  if (!json().is_string() && !json().is_number()) refuse("must be text.");
  return json().text();
}

std::string Field::one_of(std::initializer_list<std::string_view> choices) const {
  const std::vector<std::string> names(choices.begin(), choices.end());
  if (!contains(names, json().string())) refuse(concat("must be one of: ", join(names, ", "), "."));
  return json().string();
}

std::string Field::json_pointer() const {
  std::string pointer = text();
  if (!pointer.empty() && !pointer.starts_with('/')) refuse(concat("must be a JSON pointer, such as /", pointer, "."));
  return pointer;
}

bool Field::flag(bool otherwise) const {
  if (*this && !json().is_bool()) refuse("must be true or false.");
  return *this ? json().is_true() : otherwise;
}

std::int64_t Field::integer(std::int64_t otherwise, std::int64_t least, std::int64_t most) const {
  if (!*this) return otherwise;
  const auto number = json().is_string() ? parse_integer(json().string()) : json().integer();
  if (!number || *number < least || *number > most) {
    refuse(concat("must be a whole number from ", least, " to ", most, "."));
  }
  return *number;
}

std::optional<Duration> Field::duration() const {
  if (!*this) return std::nullopt;
  const auto span = json().integer() == 0 ? 0ms : parse_duration(json().string());
  if (!span) refuse("must be a duration with a unit, such as 250ms, 30s, 5m, 24h or 7d.");
  return span;
}

std::optional<Decimal> Field::amount() const {
  if (!*this) return std::nullopt;
  auto number = Decimal::from(json());
  if (!number || !number->is_plain() || number->is_negative()) refuse("must be a number that is not negative.");
  return number;
}

std::vector<Field> Field::list() const {
  if (*this && !json().is_array()) return {*this};
  std::vector<Field> fields;
  for (const auto& item : json().items())
    fields.emplace_back(item, child_pointer(pointer_, std::to_string(fields.size())));
  return fields;
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> all;
  for (const auto& item : list()) all.push_back(item.text());
  return all;
}

std::vector<std::pair<std::string, Field>> Field::entries() const {
  if (*this && !json().is_object()) refuse("must be an object with keys and values.");
  std::vector<std::pair<std::string, Field>> all;
  for (const auto& [name, member] : json().members())
    all.emplace_back(name, Field(member, child_pointer(pointer_, name)));
  return all;
}

}  // namespace opledger
