#pragma once

#include <filesystem>

#include "base/text.hpp"
#include "io/wait.hpp"

namespace opledger::testing {

/// A folder that is removed with all that is in it.
struct ScratchFolder {
  explicit ScratchFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path())
      : path(parent / "opledger-test-XXXXXX") {
    require(mkdtemp(path.data()) != nullptr, "a scratch folder");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  std::string path;
};

}  // namespace opledger::testing
