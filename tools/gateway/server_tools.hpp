#pragma once

#include "gateway/wrapped.hpp"

namespace opledger::mcp {

/// The wrapped servers' tools, by the names that clients know.
class ServerTools {
 public:
  using Tools = std::map<std::string, std::shared_ptr<WrappedTool>>;

  /// `reserved`: names that the gateway's other tools have.
  ServerTools(Loop& loop, const std::vector<WrappedServer>& servers, std::vector<std::string> reserved)
      : loop_(loop), servers_(servers), reserved_(std::move(reserved)) {}

  void reserve(std::vector<std::string> names) { reserved_ = std::move(names); }
  /// Takes note of a page of a server's tools, and gives them as they are offered.
  Json learn(const WrappedServer& server, const Json& definitions);
  /// Reads all of a server's tools again.
  Task<Reply> refresh(const WrappedServer& server);
  /// Null if no server has it. Throws Error if one that might cannot be asked.
  Task<std::shared_ptr<WrappedTool>> find(std::string name);
  [[nodiscard]] const Tools& tools() const { return tools_; }

 private:
  [[nodiscard]] std::string offered_name(const WrappedServer& server, const std::string& tool) const;

  Loop& loop_;
  const std::vector<WrappedServer>& servers_;
  std::vector<std::string> reserved_;
  Tools tools_;
};

/// A list with all of its pages, as the result itself. It is empty if the server lacks the capability.
Task<Reply> list_all(Connection& server, std::string method, std::string key);

}  // namespace opledger::mcp
