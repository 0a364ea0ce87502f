#pragma once

#include "record/names.hpp"
#include "tool/tool.hpp"

namespace opledger {

/// Who declared a tool. Stored by name.
enum class Source : std::uint8_t {
  configuration,
  worker,
  unknown,  // Store format 1 did not say.
};

[[nodiscard]] std::string_view name_of(Source source);

/// A declaration as it is stored. Its id follows from its content, so it is written once and never changes.
struct Revision {
  std::string id;
  Json declaration;           // From a configuration, without its steps, which may hold a typed secret.
  std::string lookup_digest;  // Of the lookup and of where it goes.
  Json digests;               // One for each key, to tell which have changed. The catalog's entry keeps these.

  [[nodiscard]] static Revision of(const Names& names, const Tool& tool, Source source);
  /// Has no id if there is no such record.
  [[nodiscard]] static Revision decode(const std::string& id, std::string_view value);
  [[nodiscard]] std::string encode() const;
};

}  // namespace opledger
