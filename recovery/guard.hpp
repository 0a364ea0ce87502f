#pragma once

// For a store that may have forgotten writes.

#include "engine/engine.hpp"

namespace opledger {

/// Counts a restore and turns the guard on. `cause` goes into the history.
Task<> raise_guard(Engine& engine, std::string cause);
Task<> end_guard(Engine& engine, const Caller& caller, Ruling ruling);
/// `{on, since?, restores, tools_needing_review}`: the last are the tools that cannot prove absence.
[[nodiscard]] Json describe_guard(const Engine& engine, const Tenants& tenants = {});

}  // namespace opledger
