#pragma once

// Keeping a request as it first went out, so that an edited configuration cannot change a resend.

#include "http/executors.hpp"

namespace opledger {

/// The `http` or `command` of a `send`, without credentials: those are always taken from the current declaration.
[[nodiscard]] Json request_to_freeze(const Json& send);
/// A `send` that makes the frozen request, and reads its reply by the current rules.
/// Throws Error if that would take a current credential to another origin than it is declared for.
[[nodiscard]] Json thawed_send(const Json& frozen, const Json& current_send);

}  // namespace opledger
