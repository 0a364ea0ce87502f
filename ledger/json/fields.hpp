#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "json/decimal.hpp"
#include "opledger/json.hpp"

namespace opledger {

/// One place in a configuration or a request body. Each reader checks the value's kind, and throws an Error that
/// names the place. A field that is missing or null reads as the given default.
class Field {
 public:
  explicit Field(const Json& value, std::string pointer = {}) : value_(&value), pointer_(std::move(pointer)) {}

  [[nodiscard]] const Json& json() const { return *value_; }
  [[nodiscard]] const std::string& pointer() const { return pointer_; }
  explicit operator bool() const { return !value_->is_null(); }

  [[nodiscard]] Field operator[](std::string_view name) const;
  [[nodiscard]] Field required(std::string_view name) const;
  /// Refuses any other key, and names the nearest of these.
  void allow_only(std::span<const std::string_view> names) const;
  void allow_only(std::initializer_list<std::string_view> names) const { allow_only(std::span(names)); }

  /// Numbers count as text, since ids are often written bare.
  [[nodiscard]] std::string text(std::string_view otherwise = {}) const;
  [[nodiscard]] std::string one_of(std::initializer_list<std::string_view> choices) const;
  [[nodiscard]] std::string json_pointer() const;
  [[nodiscard]] bool flag(bool otherwise = false) const;
  [[nodiscard]] std::int64_t integer(std::int64_t otherwise, std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::optional<Duration> duration() const;
  [[nodiscard]] std::optional<Decimal> amount() const;
  /// A lone value counts as a list of one.
  [[nodiscard]] std::vector<Field> list() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::vector<std::pair<std::string, Field>> entries() const;

  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  const Json* value_;
  std::string pointer_;
};

/// "/tools/refund/limits/0" as "tools.refund.limits.0".
[[nodiscard]] std::string dotted(std::string_view pointer);

}  // namespace opledger
