#pragma once

#include <memory>

#include "base/loop.hpp"
#include "record/event.hpp"

namespace opledger {

/// Counts events and logs them, by id and never with their payloads.
class Metrics {
 public:
  explicit Metrics(Loop& loop);
  ~Metrics();

  void observe(const Operation& operation, const Event& event);
  /// In Prometheus's text format. `status` is what `/v1/status` gives.
  [[nodiscard]] std::string render(const Json& status);

 private:
  struct Parts;

  void log_event(const Operation& op, const Event& event);

  Loop& loop_;
  std::unique_ptr<Parts> parts_;
  std::shared_ptr<bool> flush_is_posted_ = std::make_shared<bool>(false);
};

}  // namespace opledger
