#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// Sets a mark that lasts at least `life`. False if it was set already. Throws `store_unavailable`.
Task<bool> set_mark(Engine& engine, std::string key, Duration life);

Task<> drop_old_marks(Engine& engine);

}  // namespace opledger
