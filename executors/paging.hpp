#pragma once

#include <optional>
#include <string>

#include "json/fields.hpp"

namespace opledger {

/// The `pages:` of a lookup or listing.
class Paging {
 public:
  Paging() = default;
  /// Throws Error.
  explicit Paging(const Field& lookup);

  [[nodiscard]] bool follows_links() const { return follows_links_; }
  /// The name under which a request gives the cursor.
  [[nodiscard]] const std::string& parameter() const { return parameter_; }
  /// Nothing after the last page. Throws Error if that cannot be told.
  [[nodiscard]] std::optional<std::string> next_cursor(const Json& page, const Json& items) const;

 private:
  bool follows_links_ = false;
  std::string parameter_, cursor_, more_, after_;
};

}  // namespace opledger
