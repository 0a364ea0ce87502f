#pragma once

#include "model/formats.hpp"
#include "tool/tool.hpp"

namespace opledger {

struct StrictSchema {
  Json schema;
  bool is_strict = true;           // If false, `schema` is the one that was given.
  std::size_t unions = 0;          // Properties that may have one of several types.
  std::vector<std::string> notes;  // What the subset forbids, each with its place.
};

/// The schema within an API's strict subset: optional properties become required and nullable, and constraints that
/// the API cannot take move into descriptions. The ledger still enforces the whole of the original.
[[nodiscard]] StrictSchema make_strict(const Json& schema, Dialect dialect, const std::string& place);

/// A tool's parameters as a model sees them, with `repeat_of` if it may repeat.
[[nodiscard]] Json exported_parameters(const Tool& tool);
[[nodiscard]] Json with_repeat_of(Json schema);

}  // namespace opledger
