#include "schema/pattern.hpp"

#include <arpa/inet.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/time.hpp"

namespace opledger {
namespace {

// The offset of the first `wanted` outside any group, class or escape.
std::size_t find_outermost(std::string_view pattern, char wanted) {
  int depth = 0;
  bool in_class = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\\') {
      ++i;
    } else if (in_class || c == '[') {
      in_class = c != ']';
    } else if (c == wanted && depth == 0) {
      return i;
    } else {
      depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    }
  }
  return std::string_view::npos;
}

std::shared_ptr<const RE2> compiled(std::string pattern) {
  static const RE2 unicode_escape(R"(\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]+)\}))");
  static const RE2 named_group(R"(\(\?<(\w+)>)");
  RE2::GlobalReplace(&pattern, unicode_escape, R"(\\x{\1\2})");
  RE2::GlobalReplace(&pattern, named_group, "(?:");
  return std::make_shared<const RE2>(pattern, RE2::Quiet);
}

bool is_address(int family, const std::string& text) {
  in6_addr address{};
  return !contains(text, std::string_view("\0", 1)) && inet_pton(family, text.c_str(), &address) == 1;
}

}  // namespace

std::optional<Pattern> Pattern::compile(std::string_view source) {
  Pattern pattern;
  pattern.source_ = source;
  std::string rest(source);
  while ((rest.starts_with("^(?=") || rest.starts_with("^(?!")) && find_outermost(rest, '|') == std::string::npos) {
    const auto length = find_outermost(std::string_view(rest).substr(4), ')');
    if (length == std::string::npos) return std::nullopt;
    pattern.parts_.push_back({compiled(concat("^(?:", rest.substr(4, length), ")")), rest[3] == '='});
    rest.erase(1, length + 4);
  }
  pattern.parts_.push_back({compiled(rest), true});
  for (const auto& part : pattern.parts_) {
    if (!part.expression->ok()) return std::nullopt;
  }
  return pattern;
}

std::size_t Pattern::size() const {
  std::size_t steps = 0;
  for (const auto& part : parts_) steps += part.expression->ProgramSize();
  return steps;
}

bool Pattern::found_in(std::string_view text) const {
  return std::all_of(parts_.begin(), parts_.end(),
                     [&](const Part& part) { return RE2::PartialMatch(text, *part.expression) == part.wanted; });
}

bool has_format(std::string_view format, const std::string& text) {
  static const std::map<std::string_view, RE2> shapes = [] {
    const std::string time = R"(\d\d:\d\d:\d\d(\.\d+)?([Zz]|[-+]\d\d:\d\d))";
    const std::string label = "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
    std::map<std::string_view, RE2> all;
    all.emplace("date", R"(\d{4}-\d\d-\d\d)");
    all.emplace("time", time);
    all.emplace("date-time", R"(\d{4}-\d\d-\d\d[Tt])" + time);
    all.emplace("duration", R"(-?P(\d+[YMWD])+|-?P(\d+[YMWD])*T(\d+(\.\d+)?[HMS])+)");
    all.emplace("email", R"([^@\s]+@[^@\s]+)");
    all.emplace("hostname", concat(label, "(\\.", label, ")*"));
    all.emplace("uuid", "[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}");
    all.emplace("uri", R"([A-Za-z][A-Za-z0-9+.-]*:\S*)");
    return all;
  }();
  if (format == "ipv4" || format == "ipv6") return is_address(format == "ipv4" ? AF_INET : AF_INET6, text);
  const auto shape = shapes.find(format);
  if (shape == shapes.end()) return true;
  if (!RE2::FullMatch(text, shape->second)) return false;
  if (format == "time") return parse_time("2000-01-01T" + text).has_value();
  return !format.starts_with("date") || parse_time(text).has_value();
}

}  // namespace opledger
