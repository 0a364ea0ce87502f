#pragma once

#include <functional>

#include "opledger/json.hpp"

namespace opledger {

using OnMessages = std::function<void(const Json::Array& messages, const std::string& place)>;

/// Reads JSON or JSON Lines, gzipped or not, one conversation at a time. "-" is standard input. Throws Error.
void read_conversations(const std::string& path, const OnMessages& take);

}  // namespace opledger
