#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opledger {

namespace detail {

class Piece {
 public:
  explicit Piece(std::string_view piece) : text_(piece) {}
  explicit Piece(const char& piece) : text_(&piece, 1) {}
  template <std::integral Integer>
  explicit Piece(const Integer& piece) {
    text_ = {digits_.begin(), std::to_chars(digits_.begin(), digits_.end(), piece).ptr};
  }
  Piece(const Piece&) = delete;

  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::array<char, 20> digits_;
  std::string_view text_;
};

template <class... Texts>
void append_texts(std::string& out, Texts... texts) {
  const std::size_t size = out.size();
  out.append((texts.size() + ...), '\0');
  char* end = out.data() + size;
  ((end = std::copy(texts.begin(), texts.end(), end)), ...);
}

std::string joined(std::initializer_list<std::string_view> pieces);

}  // namespace detail

/// Adds texts, characters and integers to `out`, which grows at most once and must not be one of them.
template <class... Pieces>
void append(std::string& out, const Pieces&... pieces) {
  detail::append_texts(out, detail::Piece(pieces).text()...);
}

template <class... Pieces>
[[nodiscard]] std::string concat(const Pieces&... pieces) {
  return detail::joined({detail::Piece(pieces).text()...});
}

[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::string lowercase(std::string_view text);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);
[[nodiscard]] bool contains(const std::vector<std::string>& list, std::string_view item);
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text, int base = 10);
/// Fixed width, so that keys sort as their numbers do.
[[nodiscard]] std::string fixed_hex(std::uint64_t number, std::size_t width);
[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::string percent_encoded(std::string_view text);
/// Text with a stray `%` stays as it is.
[[nodiscard]] std::string percent_decoded(std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);
/// Valid UTF-8 of about `bytes_max` bytes at most, for quoting what a stranger wrote.
[[nodiscard]] std::string excerpt(std::string_view text, std::size_t bytes_max = 300);
/// With `\uXXXX` for each character that could move a cursor, start a line or reorder text, except those in `kept`.
[[nodiscard]] std::string printable(std::string_view text, std::string_view kept = {});
[[nodiscard]] std::string unicode_nfc(std::string_view text);
/// In NFC and lower case, letter by letter, so that "Maße" and "Masse" stay apart.
[[nodiscard]] std::string without_case(std::string_view text);
/// The candidate that `name` is most likely a misspelling of.
[[nodiscard]] std::string nearest(std::string_view name, const std::vector<std::string>& candidates);

/// Our own broken invariant. No input may reach one.
void require(bool holds, const char* what);

}  // namespace opledger
