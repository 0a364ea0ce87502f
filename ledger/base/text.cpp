#include "base/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <tuple>

namespace opledger {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

// Negative if the text does not start with a valid character.
utf8proc_ssize_t first_character_size(std::string_view text) {
  utf8proc_int32_t code_point = 0;
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code_point);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i <= to.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string detail::joined(std::initializer_list<std::string_view> pieces) {
  std::size_t size = 0;
  for (const auto piece : pieces) size += piece.size();
  std::string out(size, '\0');
  char* end = out.data();
  for (const auto piece : pieces) end = std::copy(piece.begin(), piece.end(), end);
  return out;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const auto& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const auto end = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool contains(const std::vector<std::string>& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

std::optional<std::int64_t> parse_integer(std::string_view text, int base) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::string fixed_hex(std::uint64_t number, std::size_t width) {
  std::string out(width, '0');
  for (char* digits = out.data(); width > 0; number >>= 4) digits[--width] = hex_digits[number & 15];
  return out;
}

std::string to_hex(std::string_view bytes) {
  std::string out(bytes.size() * 2, '0');
  char* digit = out.data();
  for (const unsigned char byte : bytes) {
    *digit++ = hex_digits[byte >> 4];
    *digit++ = hex_digits[byte & 15];
  }
  return out;
}

std::string percent_encoded(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

std::string percent_decoded(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    const auto size = first_character_size(text);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string excerpt(std::string_view text, std::size_t bytes_max) {
  std::string out;
  while (!text.empty() && out.size() < bytes_max) {
    const auto size = first_character_size(text);
    out += size < 0 ? "\uFFFD" : text.substr(0, size);
    text.remove_prefix(size < 0 ? 1 : size);
  }
  return text.empty() ? out : out + "…";
}

std::string printable(std::string_view text, std::string_view kept) {
  std::string out;
  while (!text.empty()) {
    utf8proc_int32_t c = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &c);
    const std::string_view character = text.substr(0, size < 0 ? 1 : size);
    const bool is_control = c < 0x20 || (c >= 0x7F && c < 0xA0);
    const bool steers =
        c == 0x61C || c == 0x200E || c == 0x200F || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    if ((is_control || steers) && !contains(kept, character)) {
      append(out, "\\u", fixed_hex(size < 0 ? 0xFFFD : c, 4));
    } else {
      out += character;
    }
    text.remove_prefix(character.size());
  }
  return out;
}

// Not utf8proc_map, whose time grows with the square of a run of combining marks.
std::string unicode_nfc(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  std::vector<utf8proc_int32_t> points;
  for (std::string_view rest = text; !rest.empty();) {
    utf8proc_int32_t point = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()), std::ssize(rest), &point);
    if (size < 0) return std::string(text);
    rest.remove_prefix(size);
    std::array<utf8proc_int32_t, 8> parts{};  // No canonical decomposition has more than four.
    const auto count = utf8proc_decompose_char(point, parts.data(), parts.size(), options, nullptr);
    points.insert(points.end(), parts.begin(), parts.begin() + count);
  }
  const auto class_of = [](utf8proc_int32_t point) { return utf8proc_get_property(point)->combining_class; };
  for (auto mark = points.begin(); mark != points.end();) {
    const auto end = std::find_if(mark + 1, points.end(), [&](auto point) { return class_of(point) == 0; });
    if (end - mark > 1) {
      // Equal classes keep their order.
      std::multimap<int, utf8proc_int32_t> by_class;
      std::for_each(mark, end, [&](auto point) { by_class.emplace(class_of(point), point); });
      std::transform(by_class.begin(), by_class.end(), mark, [](const auto& entry) { return entry.second; });
    }
    mark = end;
  }
  points.push_back(0);
  const auto size = utf8proc_reencode(points.data(), std::ssize(points) - 1, options);
  return {reinterpret_cast<const char*>(points.data()), static_cast<std::size_t>(size)};
}

std::string without_case(std::string_view text) {
  if (is_ascii(text) || !is_utf8(text)) return lowercase(text);
  constexpr utf8proc_int32_t final_sigma = 0x3C2, sigma = 0x3C3;
  const std::string composed = unicode_nfc(text);
  std::string out;
  for (std::string_view rest = composed; !rest.empty();) {
    utf8proc_int32_t point = 0;
    rest.remove_prefix(
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()), std::ssize(rest), &point));
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(point == final_sigma ? sigma : utf8proc_tolower(point), bytes.data());
    out.append(bytes.begin(), bytes.begin() + size);
  }
  return out;
}

std::string nearest(std::string_view name, const std::vector<std::string>& candidates) {
  // A hint is not worth a stall, so among very many candidates only the first are looked at.
  constexpr std::size_t compared_bytes_max = 20'000;
  const std::string wanted = lowercase(name.substr(0, 100));
  std::string best;
  std::size_t least = SIZE_MAX, compared = 0;
  for (const auto& candidate : candidates) {
    const std::string other = lowercase(std::string_view(candidate).substr(0, 200));
    if (const auto distance = edit_distance(wanted, other); distance < least)
      std::tie(least, best) = std::pair(distance, candidate);
    compared += other.size();
    if (compared > compared_bytes_max) break;
  }
  return best;
}

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "opledger: broken invariant: %s\n", what);
  std::abort();
}

}  // namespace opledger
