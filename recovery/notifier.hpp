#pragma once

#include <set>

#include "engine/engine.hpp"

namespace opledger {

/// Delivers notices at least once. One that fails moves to a queue of retries, where it holds up no new one.
class Notifier {
 public:
  /// `console_url` outlives it, and may change. While it is empty, notices have no link.
  Notifier(Engine& engine, std::shared_ptr<Executor> receiver, const std::string& console_url);
  Notifier(const Notifier&) = delete;
  ~Notifier();

  /// With none, no more notices are stored, and those that are wait.
  void deliver_to(std::shared_ptr<Executor> receiver);
  /// True while a notice is on its way.
  [[nodiscard]] bool is_busy() const { return has_new_ || !delivering_.empty(); }

 private:
  Task<> keep_delivering_new();
  Task<> keep_retrying();
  Task<> deliver_all(Range range, bool are_retries);
  Task<> deliver(std::string key, std::shared_ptr<Signal> ended, bool is_retry);
  Task<bool> send(Json notice);

  Engine& engine_;
  const std::string& console_url_;
  std::shared_ptr<Executor> receiver_;
  Signal posted_, failed_;
  bool has_new_ = true;
  std::set<std::string> delivering_;  // By key.
  Scope scope_;
};

/// `{waiting, oldest_seconds}` of the undelivered notices in the caller's tenants.
Task<Json> describe_notices(Engine& engine, const Caller& caller);

}  // namespace opledger
