#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "json/fields.hpp"
#include "opledger/json.hpp"

namespace opledger {

struct SchemaNode;

struct Violation {
  std::string pointer;
  std::string problem;

  /// "amount must be at least 1", with `whole` standing for the value itself.
  [[nodiscard]] std::string describe(std::string_view whole) const;
};

/// How much work one value may take before it is refused as `too_large`. `light` is for the deciding thread.
enum class Effort : std::uint8_t { light, full };

/// A JSON Schema, enforced on exact decimals. Cheap to copy.
class Schema {
 public:
  /// Accepts everything.
  Schema();
  /// Throws Error for a keyword that is malformed, or that would not be enforced.
  explicit Schema(const Field& source);

  [[nodiscard]] const Json& source() const { return *source_; }
  [[nodiscard]] std::optional<Violation> validate(const Json& value, Effort effort = Effort::full) const;
  /// Undoes what models do to values, led by the schema alone: unwraps a container that was encoded as a string,
  /// converts "890" and "true", reads a null as absent, and fills in defaults.
  [[nodiscard]] Json conform(Json value, Effort effort = Effort::full) const;
  /// The same for a value that was written for a later schema: it also converts 890 where only "890" would do.
  [[nodiscard]] Json conform_back(Json value, Effort effort) const;
  /// Gives one spelling to all strings that their `format` makes equal: a date-time as a moment, the domain of an
  /// email, and a uuid or hostname without case.
  [[nodiscard]] Json fold(Json value, Effort effort = Effort::full) const;
  [[nodiscard]] bool folds() const { return folds_; }
  /// Text that stands for what `conform`, and with `formats` also `fold`, do to these top-level properties, or to all
  /// if none is named. It leaves out the rest, so that an edited description or bound does not change it.
  [[nodiscard]] std::string describe_reading(const std::vector<std::string>& properties, bool formats) const;
  /// Only reads a null as absent, where the schema has no place for one: strict models send null for what they omit.
  [[nodiscard]] Json without_stray_nulls(Json value) const;
  /// The default of a top-level property, or null.
  [[nodiscard]] const Json& default_of(std::string_view property) const;
  /// The top-level properties that the schema names.
  [[nodiscard]] std::vector<std::string> property_names() const;

 private:
  std::shared_ptr<const Json> source_;
  std::shared_ptr<const std::deque<SchemaNode>> nodes_;  // The first is the root.
  bool folds_ = false;
};

}  // namespace opledger
