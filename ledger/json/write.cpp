// Boost.JSON's serializer holds numbers as doubles, so exact values are written here.

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "json/decimal.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

// How many bytes at the start need no escape. Most text is all such, so it is passed over eight bytes at a time.
std::size_t plain_length(std::string_view text) {
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  const auto any_below = [](std::uint64_t bytes, std::uint64_t bound) {
    return ((bytes - each * bound) & ~bytes & (each * 0x80)) != 0;
  };
  std::size_t length = 0;
  for (std::uint64_t bytes = 0; length + sizeof bytes <= text.size(); length += sizeof bytes) {
    std::memcpy(&bytes, &text[length], sizeof bytes);
    if (any_below(bytes, ' ') || any_below(bytes ^ (each * '"'), 1) || any_below(bytes ^ (each * '\\'), 1)) break;
  }
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '"' && c != '\\'; };
  while (length < text.size() && is_plain(text[length])) ++length;
  return length;
}

// Else the next few bytes after a large value would have it copied once more.
void make_room(std::string& out, std::size_t bytes) {
  constexpr std::size_t large = 1 << 20, spare = 16 << 10;
  if (bytes >= large && out.capacity() < out.size() + bytes + spare) out.reserve(out.size() + bytes + spare);
}

void close_with(std::string& out, char bracket) {
  if (out.back() == ',') out.pop_back();
  out += bracket;
}

void append_pretty(std::string& out, const Json& value, std::size_t indent) {
  if (value.items().empty() && value.members().empty()) return value.dump_to(out);
  out += value.is_array() ? '[' : '{';
  for (const auto& item : value.items()) {
    out.append("\n").append(indent + 2, ' ');
    append_pretty(out, item, indent + 2);
    out += ',';
  }
  for (const auto& [name, member] : value.members()) {
    out.append("\n").append(indent + 2, ' ');
    append_quoted(out, name);
    out += ": ";
    append_pretty(out, member, indent + 2);
    out += ',';
  }
  close_with(out, '\n');
  out.append(indent, ' ') += value.is_array() ? ']' : '}';
}

void append_sorted(std::string& out, const Json& value, bool by_meaning, Nulls nulls) {
  if (value.is_number()) {
    const auto decimal = Decimal::parse(value.digits());
    out += decimal ? decimal->text() : value.digits();
  } else if (value.is_string() && by_meaning) {
    append_quoted(out, unicode_nfc(value.string()));
  } else if (value.is_array()) {
    out += '[';
    for (const auto& item : value.items()) {
      append_sorted(out, item, by_meaning, nulls);
      out += ',';
    }
    close_with(out, ']');
  } else if (value.is_object()) {
    std::vector<std::pair<std::string, const Json*>> members;
    for (const auto& [name, member] : value.members()) {
      if (nulls == Nulls::count || !member.is_null())
        members.emplace_back(by_meaning ? unicode_nfc(name) : name, &member);
    }
    std::sort(members.begin(), members.end());
    out += '{';
    for (const auto& [name, member] : members) {
      append_quoted(out, name);
      out += ':';
      append_sorted(out, *member, by_meaning, nulls);
      out += ',';
    }
    close_with(out, '}');
  } else {
    value.dump_to(out);
  }
}

}  // namespace

void append_quoted(std::string& out, std::string_view text) {
  make_room(out, text.size());
  if (plain_length(text) == text.size()) return append(out, '"', text, '"');
  out += '"';
  while (!text.empty()) {
    const std::size_t plain = plain_length(text);
    out.append(text.substr(0, plain));
    if (plain == text.size()) break;
    switch (const char c = text[plain]) {
      case '"':
      case '\\': out += {'\\', c}; break;
      case '\n': out += "\\n"; break;
      case '\r': out += "\\r"; break;
      case '\t': out += "\\t"; break;
      default: out += "\\u" + fixed_hex(static_cast<unsigned char>(c), 4);
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

void Json::dump_to(std::string& out) const {
  if (is_string()) {
    append_quoted(out, string());
  } else if (is_number()) {
    out += digits();
  } else if (!packed_text().empty()) {
    make_room(out, packed_text().size());
    out += packed_text();
  } else if (is_array()) {
    out += '[';
    for (const auto& item : items()) {
      item.dump_to(out);
      out += ',';
    }
    close_with(out, ']');
  } else if (is_object()) {
    out += '{';
    for (const auto& [name, member] : members()) {
      append_quoted(out, name);
      out += ':';
      member.dump_to(out);
      out += ',';
    }
    close_with(out, '}');
  } else {
    out += is_null() ? "null" : is_true() ? "true" : "false";
  }
}

std::string Json::dump() const {
  std::string out;
  if (is_object()) out.reserve(256);
  dump_to(out);
  return out;
}

std::string Json::pretty() const {
  std::string out;
  append_pretty(out, *this, 0);
  return out;
}

std::string exact_form(const Json& value) {
  std::string out;
  append_sorted(out, value, false, Nulls::count);
  return out;
}

std::string canonical_form(const Json& value, Nulls nulls) {
  std::string out;
  append_sorted(out, value, true, nulls);
  return out;
}

}  // namespace opledger
