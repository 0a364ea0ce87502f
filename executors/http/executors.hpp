#pragma once

#include "reading.hpp"
#include "surroundings.hpp"

namespace opledger {

enum class Purpose : std::uint8_t { send, read, poll, lookup, listing, authorize, notify, facts };

/// Whether its reply may say that there is no such record.
[[nodiscard]] inline bool only_reads(Purpose purpose) { return purpose == Purpose::read || purpose == Purpose::facts; }

struct StepDeclaration {
  Purpose purpose;
  Field step;  // The value of `send`, `lookup` and so on.
  Field outcome;
  bool can_follow = false;  // The tool has a poll or a lookup.
};

/// For one request and its reply. Throws Error.
[[nodiscard]] std::shared_ptr<Executor> make_http_sender(const StepDeclaration& declaration,
                                                         const Surroundings& surroundings);
/// For a lookup or listing, over all of its pages. Throws Error.
[[nodiscard]] std::shared_ptr<Executor> make_http_finder(const StepDeclaration& declaration,
                                                         const Surroundings& surroundings);

/// What an `authorize` or `notify` is given.
[[nodiscard]] Json payload_for(Purpose purpose, const Bindings& bindings);

}  // namespace opledger
