#pragma once

#include <map>
#include <set>

#include "json/decimal.hpp"
#include "schema/pattern.hpp"
#include "schema/schema.hpp"

namespace opledger {

namespace json_type {
inline constexpr unsigned null = 1, boolean = 2, integer = 4, fraction = 8, string = 16, array = 32, object = 64;
inline constexpr unsigned any = 127;
}  // namespace json_type

[[nodiscard]] unsigned type_of(const Json& value);

struct CountRange {
  std::size_t least = 0;
  std::size_t most = SIZE_MAX;
};

/// One compiled schema. Children point into the same Schema's nodes.
struct SchemaNode {
  using Child = const SchemaNode*;

  const Json* source = nullptr;
  const Json* standard = nullptr;  // Its `default`, or else the first under `all_of`.
  unsigned types = json_type::any;
  std::vector<std::set<std::string>> choices;  // For `enum` and `const`, in exact form.
  unsigned choice_types = json_type::any;      // A value of any other type is none of the choices.

  std::optional<Decimal> minimum, maximum, above, below, multiple_of;

  CountRange length;
  std::optional<Pattern> pattern;
  std::string format;

  CountRange item_count, contains_count{.least = 1};
  std::vector<Child> prefix_items;
  Child other_items = nullptr, contains = nullptr;
  bool unique_items = false;

  CountRange property_count;
  std::map<std::string, Child, std::less<>> properties, dependent_schemas;
  std::vector<std::pair<Pattern, Child>> pattern_properties;
  Child other_properties = nullptr, property_names = nullptr;
  std::vector<std::string> required;
  std::map<std::string, std::vector<std::string>> dependent_required;

  std::vector<Child> all_of, any_of, one_of;  // `$ref` is one of `all_of`.
  Child negated = nullptr, condition = nullptr, then = nullptr, otherwise = nullptr;

  [[nodiscard]] bool folds() const {
    return format == "date-time" || format == "email" || format == "uuid" || format == "hostname";
  }
  [[nodiscard]] Child item(std::size_t index) const {
    return index < prefix_items.size() ? prefix_items[index] : other_items;
  }
};

/// Bounds the work on one value by its size, since alternatives inside a recursive schema can take exponential time.
class SchemaBudget {
 public:
  SchemaBudget(const Json& value, Effort effort);

  /// A step is about what one keyword takes on one small value. Throws `too_large`.
  void spend(std::size_t steps = 1);
  /// The value's exact form, paid for.
  [[nodiscard]] std::string form_of(const Json& value);
  [[nodiscard]] bool matches(const Pattern& pattern, std::string_view text);

 private:
  Effort effort_;
  std::int64_t steps_left_;
};

[[nodiscard]] std::optional<Violation> check(const SchemaNode& node, const Json& value, SchemaBudget& budget);

}  // namespace opledger
