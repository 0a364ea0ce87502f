#pragma once

// Finding, or opening, the operation that answers a call.

#include "engine/change.hpp"

namespace opledger {

/// A call whose arguments have been read, with what follows from them alone.
struct Request {
  Call call;
  std::shared_ptr<const Tool> tool;
  std::string token;
  std::string intent;
  std::string resource;
  std::string amount;
  std::string currency;
  std::string undone_outcome;
};

/// Throws Error for a call that is refused before the store is asked.
[[nodiscard]] Request prepare(Engine& engine, const Caller& caller, Call call);

struct Admission {
  enum class Kind : std::uint8_t { opened, replayed, refused, blocked };

  Kind kind = Kind::refused;
  Change::Entry* entry = nullptr;  // For `blocked`, the operation that is on its way on the same resource.
  Answer refusal;
  std::vector<std::string> ignored_changes;
  bool changes_later_decisions = true;
};

/// Puts the call into `change`. Throws Error for a refusal that involves no operation.
Task<Admission> admit(Change& change, const Request& request);

/// The last operation that took this resource, or null.
Task<Change::Entry*> holder_of(Change& change, std::string tenant, std::string resource);
void take_resource(Change& change, const Operation& operation);
/// Who called, for an event.
[[nodiscard]] Json describe_call(const Call& call, const std::string& token);

}  // namespace opledger
