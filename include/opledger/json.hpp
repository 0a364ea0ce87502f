#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace opledger {

/// A JSON value that keeps each number's digits and each object's order, so that money never meets a double.
/// Reading a value as another kind gives that kind's empty value: `reply["error"]["code"].string()` is always safe.
class Json {
 public:
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Object = std::vector<Member>;

  Json() = default;
  Json(std::nullptr_t) {}
  template <std::same_as<bool> Bool>
  Json(Bool value) : value_(value) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Json(Integer value) : value_(Number{std::to_string(value)}) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(std::string_view text) : value_(std::string(text)) {}
  Json(const char* text) : value_(std::string(text)) {}
  Json(Array items) : value_(std::move(items)) {}
  Json(Object members) : value_(std::move(members)) {}
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  [[nodiscard]] static Json object(std::initializer_list<Member> members = {});
  [[nodiscard]] static Json array(std::initializer_list<Json> items = {});
  [[nodiscard]] static Json strings(const std::vector<std::string>& texts);
  /// `digits` must be a JSON number, such as "19.99".
  [[nodiscard]] static Json number(std::string digits);
  /// Throws Error for broken or trailing text, a duplicate key, or more than 64 levels.
  [[nodiscard]] static Json parse(std::string_view text);
  /// For text that `dump` wrote. A large array or object stays as that text until it is looked into, a level at a time,
  /// so it is copied and written at almost no cost.
  [[nodiscard]] static Json from_dump(std::string_view text);

  [[nodiscard]] bool is_null() const { return value_.index() == 0; }
  [[nodiscard]] bool is_bool() const { return std::holds_alternative<bool>(value_); }
  [[nodiscard]] bool is_number() const { return std::holds_alternative<Number>(value_); }
  [[nodiscard]] bool is_string() const { return std::holds_alternative<std::string>(value_); }
  [[nodiscard]] bool is_array() const {
    return std::holds_alternative<Array>(value_) || packed_text().starts_with('[');
  }
  [[nodiscard]] bool is_object() const {
    return std::holds_alternative<Object>(value_) || packed_text().starts_with('{');
  }

  [[nodiscard]] bool is_true() const { return is_bool() && std::get<bool>(value_); }
  [[nodiscard]] bool is(std::string_view text) const { return is_string() && string() == text; }
  [[nodiscard]] const std::string& string() const;
  /// A number as it was written.
  [[nodiscard]] const std::string& digits() const;
  /// A number whose value is whole and fits 64 bits.
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] const Array& items() const;
  [[nodiscard]] const Object& members() const;
  /// A string's own text, nothing for null, and JSON for the rest.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] const Json* find(std::string_view name) const;
  [[nodiscard]] Json* find(std::string_view name);
  [[nodiscard]] const Json& operator[](std::string_view name) const;
  /// The value at a JSON pointer, or null.
  [[nodiscard]] const Json& at(std::string_view pointer) const;

  /// These turn a value of another kind into an empty container first.
  Array& edit_items();
  Object& edit_members();
  void push(Json item);
  void set(std::string_view name, Json value);
  /// Appends a member that is known to be new, unless its value is null or an empty string.
  void add(std::string_view name, Json value);
  void erase(std::string_view name);

  [[nodiscard]] std::string dump() const;
  void dump_to(std::string& out) const;
  [[nodiscard]] std::string pretty() const;
  /// About how long `dump` would be.
  [[nodiscard]] std::size_t size_in_bytes() const;

  /// Equal as JSON Schema means it: member order and the spelling of numbers do not count.
  [[nodiscard]] bool operator==(const Json& other) const;

 private:
  struct Number {
    std::string digits;
  };
  struct Packed;

  /// Empty unless it is packed.
  [[nodiscard]] std::string_view packed_text() const;
  [[nodiscard]] const Json& unpacked() const;

  std::variant<std::monostate, bool, Number, std::string, Array, Object, std::shared_ptr<const Packed>> value_;
};

}  // namespace opledger
