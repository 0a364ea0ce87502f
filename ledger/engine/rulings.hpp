#pragma once

#include "engine/engine.hpp"

namespace opledger {

enum class Verb : std::uint8_t { resolve, approve, deny, recheck };

/// Records a person's decision, and answers with the state that it leads to. Throws Error.
Task<Answer> rule(Engine& engine, const Caller& caller, Verb verb, std::string operation_id, Ruling ruling);
/// Brings an operation's next lookup or poll forward, if it belongs to `tool`.
Task<> nudge(Engine& engine, std::string tool, std::string operation_id);

}  // namespace opledger
