#pragma once

#include "configuration/settings.hpp"
#include "library/folder.hpp"
#include "library/metrics.hpp"
#include "scheduler.hpp"
#include "store/rocks.hpp"
#include "upkeep.hpp"

namespace opledger {

class Api;
class Server;
namespace mcp {
class Gateway;
}

inline constexpr std::size_t tools_max = 10'000;

enum class Duty : std::uint8_t {
  read,    // Starts no recovery, needs no credentials, and serves no socket.
  repair,  // The same, on a store that is damaged.
  write,
};

/// A ledger at work in this process: its store, engine, recovery and API, all on one loop.
class Node {
 public:
  /// Holds the store, and opens it. `folder` may hold it already. Throws Error.
  Node(IoLoop& its_loop, Settings its_settings, Duty duty, std::unique_ptr<StoreFolder> its_folder = nullptr);
  Node(const Node&) = delete;
  ~Node();

  /// Serves the configured address, and gives its URL.
  std::string listen();
  /// Takes no new work, and lets attempts in flight finish.
  Task<> drain();
  /// Tools' protection, the guard, and what is unsettled.
  Task<Json> status(const Caller& caller);
  /// Stores a tool whose steps run in workers. Throws Error.
  Task<> declare(const Caller& caller, std::string name, Json declaration);
  [[nodiscard]] bool is_configured(const std::string& tool) const {
    return !settings.document.root["tools"][tool].is_null();
  }
  /// For /mcp. It is made, and the wrapped servers are started, when it is first needed.
  mcp::Gateway& gateway();
  /// Throws `not_found`.
  [[nodiscard]] const Output& output(const std::string& name) const;

  IoLoop& loop;
  Settings settings;
  Budget budget;
  HttpClient http;
  Surroundings surroundings;
  Declarations declarations;
  Metrics metrics{loop};
  std::unique_ptr<StoreFolder> folder;  // This and the next are null on PostgreSQL.
  RocksStore* rocks = nullptr;
  std::unique_ptr<Store> store;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<Upkeep> upkeep;
  std::unique_ptr<Api> api;
  std::unique_ptr<Server> server;
  std::string url;  // Set once it listens.

 private:
  Task<> open(Duty duty);
  Task<> load_declared();
  Task<std::shared_ptr<const Tool>> build_declared(std::string name, Json declaration);
  Task<> count_unsettled(const Caller& caller, Json& status);
  void close();

  std::unique_ptr<mcp::Gateway> gateway_;
  std::map<std::string, std::int64_t> loaded_;  // The version of each worker's declaration that was last built.
};

}  // namespace opledger
