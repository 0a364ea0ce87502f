#pragma once

#include <string_view>
#include <vector>

namespace opledger {

/// A data file that the build compiled into the binary.
struct EmbeddedFile {
  std::string_view name;
  std::string_view content;
};

}  // namespace opledger
