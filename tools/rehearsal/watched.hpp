#pragma once

#include "engine/engine.hpp"
#include "opledger/query.hpp"

namespace opledger::rehearsal {

/// The report on the latest watched calls that match, under their tools' present declarations. Throws Error.
Task<Json> report_on_watched(Engine& engine, const Caller& caller, Filter filter);

}  // namespace opledger::rehearsal
