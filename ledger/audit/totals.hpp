#pragma once

#include "engine/engine.hpp"
#include "opledger/query.hpp"

namespace opledger {

/// `{totals: [{…groups, currency, count, amount, replays}]}`. `by` takes tool, tenant, status, day and hour; the
/// currency always divides. Throws Error.
Task<Json> totals(Engine& engine, const Caller& caller, Filter filter, std::vector<std::string> by);

}  // namespace opledger
