#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace opledger {

/// An ECMAScript pattern, matched in linear time. Lookaheads work only right after a leading ^, where Zod puts them.
class Pattern {
 public:
  [[nodiscard]] static std::optional<Pattern> compile(std::string_view source);
  [[nodiscard]] bool found_in(std::string_view text) const;
  [[nodiscard]] const std::string& source() const { return source_; }
  /// How many steps matching can take for each byte.
  [[nodiscard]] std::size_t size() const;

 private:
  struct Part {
    std::shared_ptr<const re2::RE2> expression;
    bool wanted;
  };
  std::string source_;
  std::vector<Part> parts_;
};

/// True also for a format that JSON Schema leaves as an annotation.
[[nodiscard]] bool has_format(std::string_view format, const std::string& text);

}  // namespace opledger
