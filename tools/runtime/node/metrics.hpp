#pragma once

#include <memory>

#include "record/event.hpp"

namespace opledger {

/// Counts events and logs them, by id and never with their payloads.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  void observe(const Operation& operation, const Event& event);
  /// In Prometheus's text format. `status` is what `/v1/status` gives.
  [[nodiscard]] std::string render(const Json& status);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opledger
