#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// Makes tools callable, after recording their requests and identities along with `extra`.
/// Throws `bad_configuration`, and changes nothing, for an identity that would orphan history.
Task<> install_tools(Engine& engine, std::vector<std::shared_ptr<const Tool>> tools, std::vector<Write> extra = {});

}  // namespace opledger
