#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>

#include "base/text.hpp"
#include "json/decimal.hpp"
#include "json/text.hpp"
#include "opledger/error.hpp"

namespace opledger {
namespace {

using boost::json::error_code;
using boost::json::string_view;

// Builds a Json from the parser's events, keeping each number's text.
class Builder {
 public:
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  Builder() {
    values_.reserve(16);
    keys_.reserve(16);
  }

  Json take() { return std::move(values_.back()); }

  static bool on_document_begin(error_code&) { return true; }
  static bool on_document_end(error_code&) { return true; }
  static bool on_object_begin(error_code&) { return true; }
  static bool on_array_begin(error_code&) { return true; }
  static bool on_comment_part(string_view, error_code&) { return true; }
  static bool on_comment(string_view, error_code&) { return true; }

  bool on_object_end(std::size_t count, error_code&) {
    Json::Object members;
    members.reserve(count);
    for (std::size_t i = count; i > 0; --i) {
      members.emplace_back(std::move(keys_[keys_.size() - i]), std::move(values_[values_.size() - i]));
    }
    keys_.resize(keys_.size() - count);
    values_.resize(values_.size() - count);
    return push(std::move(members));
  }
  bool on_array_end(std::size_t count, error_code&) {
    const auto end = std::make_move_iterator(values_.end());
    Json::Array items(end - static_cast<std::ptrdiff_t>(count), end);
    values_.resize(values_.size() - count);
    return push(std::move(items));
  }
  bool on_key_part(string_view part, std::size_t, error_code&) { return gather(part); }
  bool on_string_part(string_view part, std::size_t, error_code&) { return gather(part); }
  bool on_number_part(string_view part, error_code&) { return gather(part); }
  bool on_key(string_view last, std::size_t, error_code&) {
    keys_.push_back(whole(last));
    return true;
  }
  bool on_string(string_view last, std::size_t, error_code&) { return push(whole(last)); }
  bool on_int64(std::int64_t, string_view last, error_code&) { return push(Json::number(whole(last))); }
  bool on_uint64(std::uint64_t, string_view last, error_code&) { return push(Json::number(whole(last))); }
  bool on_double(double, string_view last, error_code& error) {
    std::string digits = whole(last);
    if (Decimal::parse(digits)) return push(Json::number(std::move(digits)));
    error = boost::json::error::exponent_overflow;
    return false;
  }
  bool on_bool(bool value, error_code&) { return push(value); }
  bool on_null(error_code&) { return push({}); }

 private:
  bool push(Json value) {
    values_.push_back(std::move(value));
    return true;
  }
  bool gather(string_view part) {
    partial_.append(part.data(), part.size());
    return true;
  }
  std::string whole(string_view last) {
    if (partial_.empty()) return {last.data(), last.size()};
    gather(last);
    return std::exchange(partial_, {});
  }

  std::vector<Json> values_;
  std::vector<std::string> keys_;
  std::string partial_;
};

std::string place_in(std::string_view text, std::size_t offset) {
  const auto before = text.substr(0, offset);
  return concat("line ", std::count(before.begin(), before.end(), '\n') + 1, ", column ", offset - before.rfind('\n'));
}

}  // namespace

Json parse_json(std::string_view text, ParseOptions options) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  boost::json::parse_options limits;
  limits.max_depth = options.levels_max;
  boost::json::basic_parser<Builder> parser(limits);
  error_code error;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), error);
  if (error == boost::json::error::too_deep) {
    throw Error(Code::too_large, concat("The JSON is nested more than ", options.levels_max, " levels deep."));
  }
  if (error == boost::json::error::incomplete) throw Error(Code::bad_request, "The JSON ends before it is complete.");
  if (error || used < text.size()) {
    const std::string cause = !error ? "more text after the value" : is_utf8(text) ? error.message() : "not UTF-8";
    throw Error(Code::bad_request, concat("The JSON is not valid at ", place_in(text, used), ": ", cause, "."));
  }
  Json value = parser.handler().take();
  if (const auto twice = options.keep_duplicates ? std::nullopt : first_duplicate_key(value)) {
    throw Error(Code::bad_request, concat("The key \"", excerpt(*twice, 60), "\" appears twice."));
  }
  return value;
}

Json Json::parse(std::string_view text) { return parse_json(text, {}); }

std::optional<Json> try_parse_json(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Json parse_stored(std::string_view text) {
  try {
    return parse_json(text, {.levels_max = 4 * json_levels_max, .keep_duplicates = true});
  } catch (const Error& error) {
    throw Error(Code::store_unavailable, concat("A stored record is damaged. ", error.what()));
  }
}

}  // namespace opledger
