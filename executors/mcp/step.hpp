#pragma once

#include "http/executors.hpp"
#include "mcp/connection.hpp"
#include "secrets.hpp"

namespace opledger::mcp {

/// An `mcp:` step: a call to one tool of a server, and how its result is read. Rules read the whole result. `outcome`
/// and a lookup read its value: the structured content, or else the first text as JSON.
class ToolCall {
 public:
  /// Throws Error.
  explicit ToolCall(const StepDeclaration& declaration);

  /// Throws Error if a reference cannot be resolved.
  [[nodiscard]] Request request(const Bindings& bindings) const;
  [[nodiscard]] Verdict read(const Reply& reply, const Bindings& bindings) const;
  /// The server's own, and those that the call's arguments hold.
  [[nodiscard]] Secrets secrets(const Connection& server, const Bindings& bindings) const;

 private:
  Purpose purpose_;
  std::string tool_;
  std::optional<JsonTemplate> arguments_;
  OutcomeReader outcome_;
  ReplyRules rules_;
  std::vector<std::string> references_;
};

/// For a send, poll, lookup or listing at this server. Throws Error.
[[nodiscard]] std::shared_ptr<Executor> make_step(const StepDeclaration& declaration, Loop& loop,
                                                  std::shared_ptr<Connection> server);

}  // namespace opledger::mcp
