#pragma once

#include "base/embedded.hpp"

namespace opledger {

/// The YAML files of this folder.
std::vector<EmbeddedFile> profile_files();

}  // namespace opledger
