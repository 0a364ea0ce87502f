#pragma once

// Finding, or opening, the operation that answers a call.

#include "rules/sequences.hpp"

namespace opledger {

/// Puts the call into `change`, and makes that operation its subject. Throws Error for a refusal that involves none.
[[nodiscard]] Admission admit(Change& change, const CallInput& input);

/// The steps of it that the ledger's own calls share. The first throws Error.
void check_request_can_be_made(const PreparedCall& call, const Json& tenant_values);
[[nodiscard]] Entry& open_for(Change& change, const PreparedCall& call, const Sequence& sequence,
                              std::int64_t opened_us);
void record_opening(Entry& entry, const Call& call, std::string_view reason);

}  // namespace opledger
