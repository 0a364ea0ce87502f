#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// The operations of one tool that need review, and whose message begins with the words of `error`.
struct LikeDoubts {
  std::string tool, error, tenant;
};

/// Rules on each, or with `is_dry_run` only names them. Gives `{ok, resolved, left}`. Throws Error.
Task<Json> resolve_alike(Engine& engine, const Caller& caller, LikeDoubts doubts, Ruling ruling, bool is_dry_run);

}  // namespace opledger
