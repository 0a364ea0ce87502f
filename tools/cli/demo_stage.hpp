#pragma once

#include <filesystem>

#include "base/text.hpp"
#include "http/client.hpp"
#include "io/child.hpp"
#include "shop.hpp"

namespace opledger {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "opledger-demo-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw Error(Code::wrong_state, "No temporary folder could be made.");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  [[nodiscard]] std::string operator/(std::string_view name) const { return concat(path_, '/', name); }

 private:
  std::string path_;
};

/// What the demo plays on: a shop that ignores idempotency keys, and a real `opledger serve` in a folder of its own.
class DemoStage {
 public:
  static constexpr Duration timeout = 500ms, hang = 900ms;

  explicit DemoStage(IoLoop& its_loop);

  Task<> start_ledger();
  /// Sends SIGKILL once the shop has this many objects for `subject`, and starts it again.
  Task<> kill_ledger_after(std::string subject, std::size_t effects);
  /// With no body it is a GET.
  Future<HttpReply> send(const std::string& url, const Json& body, Duration patience);
  /// The ledger's reply, or null.
  Task<Json> ask(std::string path, Json body, Duration patience = 15s);

  IoLoop& loop;
  Shop shop;
  TemporaryFolder folder;
  std::string shop_url, ledger_url;

 private:
  HttpClient http_;
  Server shop_server_;
  std::string secret_;
  std::optional<Child> ledger_;
};

/// Plays two returns, and tells whether the shop was left as it should be.
Task<bool> play_returns(DemoStage& stage);

}  // namespace opledger
