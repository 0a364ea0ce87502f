#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// Once this ends, no node begins an attempt that it covers. Both give `{ok, paused}`, and throw Error.
Task<Json> pause_writes(Engine& engine, const Caller& caller, Pause asked);
/// Lifts each pause that has the tool and the tenant that are given.
Task<Json> resume_writes(Engine& engine, const Caller& caller, Pause asked);
/// Those in force that concern the caller's tenants.
[[nodiscard]] Json list_pauses(const Engine& engine, const Caller& caller);

}  // namespace opledger
