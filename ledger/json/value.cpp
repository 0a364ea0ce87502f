#include <algorithm>

#include "base/text.hpp"
#include "json/decimal.hpp"
#include "json/text.hpp"
#include "opledger/json.hpp"

namespace opledger {
namespace {

template <class T>
const T& or_empty(const T* value) {
  static const T empty{};
  return value != nullptr ? *value : empty;
}

}  // namespace

// Out of line, since inlining a recursive variant's copy and destructor multiplies the time to compile.
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

// Through a temporary, so that a value can be replaced by one of its own parts.
Json& Json::operator=(const Json& other) {
  if (this != &other) *this = Json(other);
  return *this;
}

Json& Json::operator=(Json&& other) noexcept {
  auto taken = std::move(other.value_);
  value_ = std::move(taken);
  return *this;
}

Json Json::object(std::initializer_list<Member> members) { return Object(members); }
Json Json::array(std::initializer_list<Json> items) { return Array(items); }
Json Json::strings(const std::vector<std::string>& texts) { return Array(texts.begin(), texts.end()); }

Json Json::number(std::string digits) {
  Json made;
  made.value_ = Number{std::move(digits)};
  return made;
}

const std::string& Json::string() const { return or_empty(std::get_if<std::string>(&value_)); }
const std::string& Json::digits() const { return or_empty(std::get_if<Number>(&value_)).digits; }
const Json::Array& Json::items() const {
  return or_empty(is_array() ? std::get_if<Array>(&unpacked().value_) : nullptr);
}
const Json::Object& Json::members() const {
  return or_empty(is_object() ? std::get_if<Object>(&unpacked().value_) : nullptr);
}

std::optional<std::int64_t> Json::integer() const {
  if (const auto plain = parse_integer(digits())) return plain;
  const auto decimal = Decimal::parse(digits());
  return decimal ? parse_integer(decimal->text()) : std::nullopt;
}

std::string Json::text() const { return is_string() || is_null() ? string() : dump(); }

const Json* Json::find(std::string_view name) const {
  for (const auto& member : members()) {
    if (member.first == name) return &member.second;
  }
  return nullptr;
}

Json* Json::find(std::string_view name) {
  if (is_object()) edit_members();
  return const_cast<Json*>(std::as_const(*this).find(name));
}

const Json& Json::operator[](std::string_view name) const { return or_empty(find(name)); }

const Json& Json::at(std::string_view pointer) const {
  if (pointer.empty()) return *this;
  const auto end = std::min(pointer.find('/', 1), pointer.size());
  const std::string step = unescaped_step(pointer.substr(1, end - 1));
  const Json* child = find(step);
  if (const auto index = parse_integer(step); index && *index >= 0 && *index < std::ssize(items())) {
    child = &items()[*index];
  }
  return child != nullptr ? child->at(pointer.substr(end)) : or_empty(child);
}

Json::Array& Json::edit_items() {
  if (!packed_text().empty()) *this = unpacked();
  return is_array() ? std::get<Array>(value_) : value_.emplace<Array>();
}

Json::Object& Json::edit_members() {
  if (!packed_text().empty()) *this = unpacked();
  return is_object() ? std::get<Object>(value_) : value_.emplace<Object>();
}

void Json::push(Json item) { edit_items().push_back(std::move(item)); }

void Json::set(std::string_view name, Json value) {
  if (Json* existing = find(name)) {
    *existing = std::move(value);
  } else {
    edit_members().emplace_back(name, std::move(value));
  }
}

void Json::add(std::string_view name, Json value) {
  auto& all = edit_members();
  if (value.is_null() || value.is("")) return;
  if (all.empty()) all.reserve(8);
  all.emplace_back(name, std::move(value));
}

void Json::erase(std::string_view name) {
  if (is_object()) std::erase_if(edit_members(), [&](const Member& member) { return member.first == name; });
}

bool Json::operator==(const Json& other) const {
  if (!packed_text().empty() || !other.packed_text().empty())
    return dump() == other.dump() || exact_form(*this) == exact_form(other);
  if (value_.index() != other.value_.index()) return false;
  if (is_bool()) return is_true() == other.is_true();
  return is_string() ? string() == other.string() : exact_form(*this) == exact_form(other);
}

std::size_t Json::size_in_bytes() const {
  if (!packed_text().empty()) return packed_text().size();
  std::size_t bytes = 2 + string().size() + digits().size();
  for (const auto& item : items()) bytes += item.size_in_bytes();
  for (const auto& [name, member] : members()) bytes += 4 + name.size() + member.size_in_bytes();
  return bytes;
}

std::string child_pointer(std::string_view parent, std::string_view name) {
  // A place this deep is only ever shown, and a long name must not be copied for each value under it.
  std::string pointer = concat(parent.substr(0, place_bytes_max), '/');
  for (const char c : name) {
    if (c == '~' || c == '/') {
      pointer += c == '~' ? "~0" : "~1";
    } else {
      pointer += c;
    }
  }
  return pointer;
}

std::string unescaped_step(std::string_view step) {
  std::string name;
  for (std::size_t i = 0; i < step.size(); ++i) {
    const bool escaped = step[i] == '~' && i + 1 < step.size();
    name += !escaped ? step[i] : step[++i] == '1' ? '/' : '~';
  }
  return name;
}

std::size_t levels_of(const Json& value) {
  std::size_t deepest = 0;
  for (const auto& item : value.items()) deepest = std::max(deepest, levels_of(item));
  for (const auto& member : value.members()) deepest = std::max(deepest, levels_of(member.second));
  return value.is_array() || value.is_object() ? deepest + 1 : 0;
}

std::optional<std::string> first_duplicate_key(const Json& value) {
  std::vector<std::string_view> names;
  names.reserve(value.members().size());
  for (const auto& [name, member] : value.members()) {
    if (auto found = first_duplicate_key(member)) return found;
    names.push_back(name);
  }
  for (const auto& item : value.items()) {
    if (auto found = first_duplicate_key(item)) return found;
  }
  std::sort(names.begin(), names.end());
  const auto twice = std::adjacent_find(names.begin(), names.end());
  return twice == names.end() ? std::nullopt : std::optional<std::string>(*twice);
}

}  // namespace opledger
