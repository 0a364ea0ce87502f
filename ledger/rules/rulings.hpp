#pragma once

// What people decide. Each throws Error, and changes nothing, if the operation is in no state for it.

#include "rules/decision.hpp"

namespace opledger {

enum class Verb : std::uint8_t { resolve, approve, deny, recheck };

void on_resolve(Decision& d, const Ruling& ruling, const std::string& token);
void on_approve(Decision& d, const Ruling& ruling, const std::string& token);
void on_deny(Decision& d, const Ruling& ruling, const std::string& token);
void on_recheck(Decision& d, const Ruling& ruling, const std::string& token);

}  // namespace opledger
