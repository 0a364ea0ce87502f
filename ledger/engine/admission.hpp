#pragma once

// Finding, or opening, the operation that answers a call.

#include "engine/change.hpp"
#include "engine/request.hpp"

namespace opledger {

struct Admission {
  enum class Kind : std::uint8_t { opened, replayed, refused, blocked };

  Kind kind = Kind::refused;
  Change::Entry* entry = nullptr;  // For `blocked`, the operation that is on its way on the same resource, if one is.
  Answer refusal;
  std::vector<std::string> ignored_changes;
  bool changes_later_decisions = true;
};

/// Puts the call into `change`. Throws Error for a refusal that involves no operation.
/// `is_first`: no call that came earlier is still to open an operation on its resource.
Task<Admission> admit(Change& change, const Request& request, bool is_first);

/// The last operation that took this resource, or null.
Task<Change::Entry*> holder_of(Change& change, std::string tenant, std::string resource);
void take_resource(Change& change, const Operation& operation);
/// Who called, for an event.
[[nodiscard]] Json describe_call(const Call& call, const std::string& token);

}  // namespace opledger
