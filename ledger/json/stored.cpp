#include "json/stored.hpp"

#include <array>
#include <charconv>
#include <utility>

#include "json/text.hpp"
#include "opledger/error.hpp"

namespace opledger {

namespace {

std::size_t next_bracket_or_quote(std::string_view text, std::size_t from) {
  static constexpr auto is_mark = [] {
    std::array<bool, 256> table{};
    for (const unsigned char mark : std::string_view("\"[]{}")) table[mark] = true;
    return table;
  }();
  while (from < text.size() && !is_mark[static_cast<unsigned char>(text[from])]) ++from;
  return from;
}

}  // namespace

void StoredText::expect(bool holds) {
  if (!holds) throw Error(Code::store_unavailable, "A stored record is damaged.");
}

// A quote ends the string unless an odd number of backslashes stands before it.
std::size_t StoredText::end_of_string(std::size_t start) const {
  std::size_t quote = start;
  do {
    quote = rest_.find('"', quote + 1);
    expect(quote != std::string_view::npos);
  } while ((quote - rest_.find_last_not_of('\\', quote - 1)) % 2 == 0);
  return quote + 1;
}

std::string_view StoredText::take_value() {
  std::size_t end = 0;
  for (int depth = 0; end < rest_.size();) {
    if (depth > 0) end = next_bracket_or_quote(rest_, end);
    if (end == rest_.size()) break;
    const char next = rest_[end];
    const bool closes = next == '}' || next == ']';
    if (depth == 0 && (closes || next == ',' || next == ':')) break;
    depth += static_cast<int>(next == '{' || next == '[') - static_cast<int>(closes);
    end = next == '"' ? end_of_string(end) : end + 1;
  }
  return std::exchange(rest_, rest_.substr(end)).substr(0, end);
}

std::string StoredText::take_string() {
  expect(rest_.starts_with('"'));
  const std::string_view quoted = rest_.substr(0, end_of_string(0));
  rest_.remove_prefix(quoted.size());
  if (quoted.find('\\') != std::string_view::npos) return parse_stored(quoted).string();
  return std::string(quoted.substr(1, quoted.size() - 2));
}

std::int64_t StoredText::take_integer() {
  std::int64_t number = 0;
  rest_ = {std::from_chars(rest_.begin(), rest_.end(), number).ptr, rest_.end()};
  return number;
}

StoredObject::StoredObject(std::string_view text) {
  StoredText reader(text);
  if (reader.take("{}") || !reader.take("{")) return;
  members_.reserve(16);
  do {
    const std::string_view name = reader.take_value();
    StoredText::expect(name.size() >= 2 && reader.take(":"));
    members_.emplace_back(name.substr(1, name.size() - 2), reader.take_value());
  } while (reader.take(","));
  StoredText::expect(reader.rest() == "}");
}

std::string_view StoredObject::operator[](std::string_view name) const {
  for (const auto& member : members_) {
    if (member.first == name) return member.second;
  }
  return {};
}

std::string StoredObject::string(std::string_view name) const {
  const std::string_view value = (*this)[name];
  return value.starts_with('"') ? StoredText(value).take_string() : "";
}

}  // namespace opledger
