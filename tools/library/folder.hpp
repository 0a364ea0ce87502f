#pragma once

#include <string>

namespace opledger {

/// A store's folder, which only its owner can enter. One process at a time holds it, and serves its socket.
class StoreFolder {
 public:
  /// Makes the folder if it is missing. Throws Error.
  explicit StoreFolder(std::string path);
  StoreFolder(const StoreFolder&) = delete;
  ~StoreFolder();

  /// The hold ends with this object or this process. False if another has it.
  [[nodiscard]] bool try_hold();
  /// Waits for a command that holds it only briefly. Throws Error if it is held for longer.
  void hold();
  [[nodiscard]] bool is_served() const;
  /// Short enough for a socket's address, however long the folder's path is. Valid in this process only.
  [[nodiscard]] std::string socket_path() const;
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace opledger
