#pragma once

// Facts that all nodes must remember for a while, such as that a sign-in link has been used.

#include "engine/engine.hpp"

namespace opledger {

[[nodiscard]] std::string mark_key(const Names& names, std::string_view kind, std::string_view subject);

/// Sets a mark that lasts at least `life`. False if it was set already. Throws `store_unavailable`.
Task<bool> set_mark(Engine& engine, std::string key, Duration life);

Task<> drop_old_marks(Engine& engine);

}  // namespace opledger
