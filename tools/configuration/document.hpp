#pragma once

#include <map>
#include <string>

#include "opledger/error.hpp"
#include "opledger/json.hpp"

namespace opledger {

/// YAML or JSON as a value, with the line that each part of it came from.
struct Document {
  std::string name;
  Json root;
  std::map<std::string, int> lines;  // By JSON pointer.

  /// Throws `bad_configuration`.
  [[nodiscard]] static Document parse(std::string name, std::string text);
  [[nodiscard]] static Document load(const std::string& path);

  /// The error as a `bad_configuration` that starts with the file and the line.
  [[nodiscard]] Error locate(const Error& error) const;
};

/// `base` with the members of `changes` laid over it, at every depth. A null takes a member away.
[[nodiscard]] Json merged(Json base, const Json& changes);

}  // namespace opledger
