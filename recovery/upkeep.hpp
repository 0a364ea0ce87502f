#pragma once

#include "engine/engine.hpp"

namespace opledger {

/// The work that goes on beside the calls: sealing history, delivering notices, and dropping old payloads.
class Upkeep {
 public:
  /// `notify` may be null.
  Upkeep(Engine& engine, std::shared_ptr<Executor> notify, std::optional<Duration> retention);
  Upkeep(const Upkeep&) = delete;
  ~Upkeep();

  void on_event() { events_.notify(); }
  /// True while a notice is on its way.
  [[nodiscard]] bool is_busy() const { return is_delivering_; }

 private:
  Task<> keep_sealing();
  Task<> keep_notifying();
  Task<> keep_pruning(Duration retention);
  Task<bool> deliver_due();
  Task<bool> deliver(std::string key);

  Engine& engine_;
  std::shared_ptr<Executor> notify_;
  Signal events_, notices_;
  bool is_delivering_ = false;
  Scope scope_;
};

}  // namespace opledger
