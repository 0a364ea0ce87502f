#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// A provider's webhook, of which only the ids are read. Either may be empty. It has the operation that it names asked
/// about again, even if the reply to that operation's send is yet to come. Throws `store_unavailable`.
Task<> take_webhook(Engine& engine, std::string tool, std::string operation_id, std::string outcome_id);

}  // namespace opledger
