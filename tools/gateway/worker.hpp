#pragma once

#include <set>

#include "gateway/link.hpp"
#include "gateway/questions.hpp"
#include "gateway/server_tools.hpp"

namespace opledger::mcp {

/// What came of a call to a wrapped tool.
struct Outcome {
  Json answer;                 // The ledger's. Null if it could not be reached after the call was sent.
  std::optional<Reply> reply;  // The server's last, if the call was sent here.
  bool is_watched = false;     // The ledger has given it out to be sent, and only records it.
};

/// Runs wrapped tools as a worker of the ledger, which decides everything.
class Worker {
 public:
  Worker(Loop& loop, Link& link, Questions& questions, const Json& tenant_values)
      : loop_(loop), link_(link), questions_(questions), tenant_values_(tenant_values) {}

  /// `call` is the body of POST /v1/calls. Throws Error if the ledger cannot be reached.
  Task<Outcome> call(std::shared_ptr<WrappedTool> tool, std::shared_ptr<Exchange> exchange, Json call);
  /// Runs the work that no call waits for, such as lookups and approved writes. An empty tenant means all.
  Task<> recover(const ServerTools& server_tools, std::string tenant);
  void stop_recovering() { recovers_ = false; }
  /// A write is in flight, and within its timeout.
  [[nodiscard]] bool is_busy() const { return !sending_.empty(); }

 private:
  struct Job {
    std::shared_ptr<WrappedTool> tool;
    std::shared_ptr<Exchange> exchange;  // Null in recovery.
    Json task;
    Signal reported;
    Outcome outcome;
    bool is_overdue = false;
  };

  Task<Json> declare(WrappedTool& tool, std::optional<Duration> patience = std::nullopt);
  Task<Outcome> perform(std::shared_ptr<WrappedTool> tool, std::shared_ptr<Exchange> exchange, Json task);
  Task<> send(std::shared_ptr<Job> job);
  Task<> inquire(std::shared_ptr<Job> job);
  Task<> report(Job& job, Json report);
  Task<> keep_alive(std::shared_ptr<Job> job, std::weak_ptr<void> running);
  [[nodiscard]] Bindings bindings_of(const Json& task) const;

  Loop& loop_;
  Link& link_;
  Questions& questions_;
  const Json& tenant_values_;
  bool recovers_ = true;
  std::multiset<std::string> sending_;  // Operation ids.
  Scope scope_;
};

/// Calls a wrapped tool. One that works only as a task of the older era is waited for.
Task<Reply> call_tool(Questions& questions, const WrappedTool& tool, std::shared_ptr<Exchange> exchange,
                      Request request);

}  // namespace opledger::mcp
