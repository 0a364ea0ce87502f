#pragma once

#include <string_view>

namespace opledger {

/// Whether a header, key or variable with this name is likely to hold a credential.
[[nodiscard]] bool names_a_secret(std::string_view name);

}  // namespace opledger
