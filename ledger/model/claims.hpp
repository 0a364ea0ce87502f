#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// Something that a model says has happened. Empty members claim nothing.
struct Claim {
  std::string operation_id;
  std::string outcome_id;
  std::string tool;
  std::string status = "succeeded";
  Json arguments;
  Json result;
  std::string place;  // Where in a typed answer it was made.
};

/// Throws Error.
[[nodiscard]] std::vector<Claim> read_claims(const Field& list);

/// Does the record back these claims? `{ok, checks, omitted}`. Each distinct call of a tool in `complete` must be
/// covered exactly once. Throws Error.
Task<Json> check_claims(Engine& engine, const Caller& caller, Context context, std::vector<Claim> claims,
                        std::vector<std::string> complete);

}  // namespace opledger
