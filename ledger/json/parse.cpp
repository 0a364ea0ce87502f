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

constexpr std::size_t packing_bytes_min = 16 << 10;

[[noreturn]] void refuse_duplicate(std::string_view name) {
  throw Error(Code::bad_request, concat("The key \"", excerpt(name, 60), "\" appears twice."));
}

// Turns the parser's events for scalars into whole values, keeping each number's text.
template <class Sink>
class Scalars {
 public:
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  static bool on_document_begin(error_code&) { return true; }
  static bool on_document_end(error_code&) { return true; }
  static bool on_comment_part(string_view, error_code&) { return true; }
  static bool on_comment(string_view, error_code&) { return true; }

  bool on_key_part(string_view part, std::size_t, error_code&) { return gather(part); }
  bool on_string_part(string_view part, std::size_t, error_code&) { return gather(part); }
  bool on_number_part(string_view part, error_code&) { return gather(part); }
  bool on_key(string_view last, std::size_t, error_code&) { return sink().push_key(whole(last)); }
  bool on_string(string_view last, std::size_t, error_code&) { return sink().push(whole(last)); }
  bool on_int64(std::int64_t, string_view last, error_code&) { return sink().push(Json::number(whole(last))); }
  bool on_uint64(std::uint64_t, string_view last, error_code&) { return sink().push(Json::number(whole(last))); }
  bool on_double(double, string_view last, error_code& error) {
    std::string digits = whole(last);
    if (Decimal::parse(digits)) return sink().push(Json::number(std::move(digits)));
    error = boost::json::error::exponent_overflow;
    return false;
  }
  bool on_bool(bool value, error_code&) { return sink().push(value); }
  bool on_null(error_code&) { return sink().push({}); }

 private:
  friend Sink;
  Scalars() = default;

  Sink& sink() { return static_cast<Sink&>(*this); }

  bool gather(string_view part) {
    partial_.append(part.data(), part.size());
    return true;
  }

  std::string whole(string_view last) {
    if (partial_.empty()) return {last.data(), last.size()};
    gather(last);
    return std::exchange(partial_, {});
  }

  std::string partial_;
};

class Builder : public Scalars<Builder> {
 public:
  explicit Builder(ParseOptions options) : options_(options) {
    values_.reserve(16);
    keys_.reserve(16);
  }

  Json take() {
    if (const auto twice = options_.keep_duplicates ? std::nullopt : first_duplicate_key(values_.back()))
      refuse_duplicate(*twice);
    return std::move(values_.back());
  }

  static bool on_object_begin(error_code&) { return true; }
  static bool on_array_begin(error_code&) { return true; }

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

  bool push_key(std::string name) {
    keys_.push_back(std::move(name));
    return true;
  }

  bool push(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

 private:
  ParseOptions options_;
  std::vector<Json> values_;
  std::vector<std::string> keys_;
};

// Writes the text again as `dump` would, and builds no tree.
class Packer : public Scalars<Packer> {
 public:
  explicit Packer(ParseOptions options) : options_(options) {}

  Json take() {
    if (twice_) refuse_duplicate(*twice_);
    text_.pop_back();
    return Json::from_dump(text_);
  }

  // Ends the open objects after their last whole member.
  JsonStart take_start() {
    if (open_.empty() && !text_.empty()) return {take()};
    const auto array =
        std::find_if(open_.begin(), open_.end(), [&](const Open& each) { return text_[each.at] == '['; });
    if (array == open_.begin()) return {};
    const std::string cut_name = open_.size() > 1 || text_.back() == ':' ? open_[0].names.back() : "";
    if (array != open_.end()) text_.resize(array->at);
    open_.erase(array, open_.end());
    if (text_.back() == ':') text_.resize(open_.back().last_name_at);
    while (!open_.empty()) close('}');
    return {take(), cut_name};
  }

  bool on_object_begin(error_code&) { return open('{'); }
  bool on_array_begin(error_code&) { return open('['); }
  bool on_object_end(std::size_t, error_code&) { return close('}'); }
  bool on_array_end(std::size_t, error_code&) { return close(']'); }

  bool push_key(std::string name) {
    open_.back().last_name_at = text_.size();
    append_quoted(text_, name);
    text_ += ':';
    if (!options_.keep_duplicates) open_.back().names.push_back(std::move(name));
    return true;
  }

  bool push(const Json& value) {
    value.dump_to(text_);
    text_ += ',';
    return true;
  }

 private:
  struct Open {
    std::size_t at = 0, last_name_at = 0;
    std::vector<std::string> names;
  };

  bool open(char bracket) {
    open_.push_back({text_.size()});
    text_ += bracket;
    return true;
  }

  bool close(char bracket) {
    auto& names = open_.back().names;
    std::sort(names.begin(), names.end());
    if (const auto twice = std::adjacent_find(names.begin(), names.end()); twice != names.end()) twice_ = *twice;
    open_.pop_back();
    if (text_.back() == ',') text_.pop_back();
    append(text_, bracket, ',');
    return true;
  }

  ParseOptions options_;
  std::string text_;
  std::vector<Open> open_;
  std::optional<std::string> twice_;
};

std::string place_in(std::string_view text, std::size_t offset) {
  const auto before = text.substr(0, offset);
  return concat("line ", std::count(before.begin(), before.end(), '\n') + 1, ", column ", offset - before.rfind('\n'));
}

template <class Handler, class Result>
Result parse_with(std::string_view text, ParseOptions options, Result (Handler::*take)()) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  boost::json::parse_options limits;
  limits.max_depth = options.levels_max;
  boost::json::basic_parser<Handler> parser(limits, options);
  error_code error;
  const std::size_t used = parser.write_some(std::is_same_v<Result, JsonStart>, text.data(), text.size(), error);
  if (error == boost::json::error::too_deep) {
    throw Error(Code::too_large, concat("The JSON is nested more than ", options.levels_max, " levels deep."));
  }
  if (error == boost::json::error::incomplete) throw Error(Code::bad_request, "The JSON ends before it is complete.");
  if (error || used < text.size()) {
    const std::string cause = !error ? "more text after the value" : is_utf8(text) ? error.message() : "not UTF-8";
    throw Error(Code::bad_request, concat("The JSON is not valid at ", place_in(text, used), ": ", cause, "."));
  }
  return (parser.handler().*take)();
}

}  // namespace

Json parse_json(std::string_view text, ParseOptions options) {
  // A packed value's strings are read here, so a lone string must not be packed.
  return text.size() < packing_bytes_min || text.starts_with('"') ? parse_with(text, options, &Builder::take)
                                                                  : parse_with(text, options, &Packer::take);
}

JsonStart parse_json_start(std::string_view text) {
  try {
    return parse_with(text, {}, &Packer::take_start);
  } catch (const Error&) {
    return {};
  }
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
