#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "opledger/json.hpp"

namespace opledger {

inline constexpr std::size_t json_levels_max = 64;

struct ParseOptions {
  std::size_t levels_max = json_levels_max;
  /// For envelopes whose parts are judged one by one, and for text that we wrote ourselves.
  bool keep_duplicates = false;
};

/// Throws Error: `too_large` for too many levels, else `bad_request`.
[[nodiscard]] Json parse_json(std::string_view text, ParseOptions options);
[[nodiscard]] std::optional<Json> try_parse_json(std::string_view text);
/// For records, which wrap users' values in a few levels of their own. Throws `store_unavailable` if it is damaged.
[[nodiscard]] Json parse_stored(std::string_view text);

struct JsonStart {
  Json value;            // Null if the text is not the start of an object.
  std::string cut_name;  // Of the top-level member whose value was cut, if one was.
};
/// The whole values in text that was cut off. An array that was cut is left out, so that it cannot pass for complete.
[[nodiscard]] JsonStart parse_json_start(std::string_view text);
/// The same value, held as text if it is large.
[[nodiscard]] Json packed(Json value);

[[nodiscard]] std::optional<std::string> first_duplicate_key(const Json& value);
[[nodiscard]] std::size_t levels_of(const Json& value);

void append_quoted(std::string& out, std::string_view text);
inline constexpr std::size_t place_bytes_max = 1024;
/// `parent`, cut to `place_bytes_max`, with one more step, escaped.
[[nodiscard]] std::string child_pointer(std::string_view parent, std::string_view name);
[[nodiscard]] std::string unescaped_step(std::string_view step);

/// Equal for two values exactly when JSON Schema calls them equal.
[[nodiscard]] std::string exact_form(const Json& value);
enum class Nulls : std::uint8_t { are_absent, count };
/// Equal for two values that mean the same: as `exact_form`, with strings in NFC and by default null members left out.
[[nodiscard]] std::string canonical_form(const Json& value, Nulls nulls = Nulls::are_absent);

}  // namespace opledger
