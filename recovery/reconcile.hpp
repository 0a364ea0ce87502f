#pragma once

#include "engine/engine.hpp"

namespace opledger {

struct Reconciliation {
  std::string tool;
  std::string tenant;
  Duration since{};
  bool apply = false;  // Have each operation that disagrees looked up or polled again.
};

/// Compares the ledger with the provider's own listing: `{ok, listed, recorded, findings}`.
/// Throws Error if the listing breaks off, since a part of it would read as a clean report.
Task<Json> reconcile(Engine& engine, const Caller& caller, Reconciliation wanted);

}  // namespace opledger
