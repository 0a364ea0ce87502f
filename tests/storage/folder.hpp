#pragma once

#include <filesystem>

#include "base/text.hpp"
#include "io/io_loop.hpp"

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

template <class T>
Task<T> as_task(Future<T> future) {
  co_return co_await future;
}

template <class T>
T wait(IoLoop& loop, Future<T> future) {
  return loop.run_until_done(as_task(std::move(future)));
}

}  // namespace opledger::testing
