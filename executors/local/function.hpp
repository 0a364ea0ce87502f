#pragma once

#include "io/io_loop.hpp"
#include "opledger/functions.hpp"
#include "tool/executor.hpp"

namespace opledger {

/// `run` calls `send` and `find` calls `lookup`, on up to `threads` threads.
[[nodiscard]] std::shared_ptr<Executor> make_function(IoLoop& loop, Functions functions, std::size_t threads);

}  // namespace opledger
