#pragma once

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <random>

namespace opledger::testing {

/// A file system that knows which bytes have been synced, so that it can show what a power cut would leave.
/// Killing a process cannot: that passes even with syncing turned off.
class FaultyDisk final : public rocksdb::FileSystemWrapper {
 public:
  FaultyDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}
  [[nodiscard]] const char* Name() const override { return "FaultyDisk"; }

  /// Copies `folder` as a power cut now would leave it: unsynced bytes are lost, or torn off at any point.
  /// Only for `before_sync`.
  void copy_after_power_cut(const std::string& folder, const std::string& copy, std::mt19937& dice) {
    std::filesystem::copy(folder, copy, std::filesystem::copy_options::recursive);
    for (const auto& [path, size] : synced_sizes_) {
      if (!std::filesystem::exists(path)) continue;
      const auto unsynced = std::filesystem::file_size(path) - size;
      std::filesystem::resize_file(copy + path.substr(folder.size()),
                                   size + (dice() % 2 == 0 ? 0 : dice() % (unsynced + 1)));
    }
    if (!synced_mark_.empty() && dice() % 2 == 0) std::ofstream(copy + "/mark") << synced_mark_;
  }

  std::function<void()> before_sync = [] {};  // It runs while nothing else can change the disk.
  std::atomic<bool> is_full = false, syncs_fail = false;

  using Status = rocksdb::IOStatus;
  using Options = rocksdb::IOOptions;
  using Debug = rocksdb::IODebugContext;

  Status NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                         std::unique_ptr<rocksdb::FSWritableFile>* file, Debug* debug) override {
    const std::lock_guard lock(mutex_);
    const Status status = target()->NewWritableFile(path, options, file, debug);
    if (!status.ok()) return status;
    synced_sizes_[path] = 0;
    *file = std::make_unique<Appended>(*this, path, std::move(*file));
    return status;
  }

  Status NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                         std::unique_ptr<rocksdb::FSRandomRWFile>* file, Debug* debug) override {
    const Status status = target()->NewRandomRWFile(path, options, file, debug);
    if (status.ok()) *file = std::make_unique<Mark>(*this, path, std::move(*file));
    return status;
  }

  Status RenameFile(const std::string& from, const std::string& to, const Options& options, Debug* debug) override {
    const std::lock_guard lock(mutex_);
    synced_sizes_.erase(to);
    if (auto moved = synced_sizes_.extract(from)) synced_sizes_[to] = moved.mapped();
    return target()->RenameFile(from, to, options, debug);
  }

  Status DeleteFile(const std::string& path, const Options& options, Debug* debug) override {
    const std::lock_guard lock(mutex_);
    synced_sizes_.erase(path);
    return target()->DeleteFile(path, options, debug);
  }

 private:
  class Appended final : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    Appended(FaultyDisk& disk, std::string path, std::unique_ptr<FSWritableFile> file)
        : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), path_(std::move(path)) {}

    Status Append(const rocksdb::Slice& data, const Options& options, Debug* debug) override {
      const std::lock_guard lock(disk_.mutex_);
      if (disk_.is_full) return Status::NoSpace("No space left on device");
      size_ += data.size();
      return target()->Append(data, options, debug);
    }
    Status Append(const rocksdb::Slice& data, const Options& options, const rocksdb::DataVerificationInfo&,
                  Debug* debug) override {
      return Append(data, options, debug);
    }
    void PrepareWrite(std::size_t, std::size_t, const Options&, Debug*) override {}
    Status Fsync(const Options& options, Debug* debug) override { return Sync(options, debug); }
    Status Sync(const Options&, Debug*) override {
      const std::lock_guard lock(disk_.mutex_);
      if (disk_.syncs_fail) return Status::IOError("Input/output error");
      disk_.before_sync();
      disk_.synced_sizes_[path_] = size_;
      return Status::OK();
    }

   private:
    FaultyDisk& disk_;
    std::string path_;
    std::uintmax_t size_ = 0;
  };

  class Mark final : public rocksdb::FSRandomRWFileOwnerWrapper {
   public:
    Mark(FaultyDisk& disk, const std::string& path, std::unique_ptr<FSRandomRWFile> file)
        : FSRandomRWFileOwnerWrapper(std::move(file)), disk_(disk) {
      const std::lock_guard lock(disk_.mutex_);
      if (disk_.synced_mark_.empty()) std::getline(std::ifstream(path), disk_.synced_mark_, '\0');
    }

    Status Write(std::uint64_t offset, const rocksdb::Slice& data, const Options& options, Debug* debug) override {
      const std::lock_guard lock(disk_.mutex_);
      written_ = data.ToString();
      return target()->Write(offset, data, options, debug);
    }
    Status Sync(const Options&, Debug*) override {
      const std::lock_guard lock(disk_.mutex_);
      disk_.before_sync();
      disk_.synced_mark_ = written_;
      return Status::OK();
    }

   private:
    FaultyDisk& disk_;
    std::string written_;
  };

  std::mutex mutex_;
  std::map<std::string, std::uintmax_t> synced_sizes_;
  std::string synced_mark_;
};

}  // namespace opledger::testing
