#pragma once

#include "engine/engine.hpp"
#include "model/formats.hpp"

namespace opledger {

inline constexpr std::size_t calls_per_turn_max = 2000, items_per_turn_max = 100'000;

struct TurnRequest {
  std::string format;
  Json response;
  Context context;
  std::optional<Duration> wait;
  bool skip_unknown = false;
};

/// Runs the calls of a model's whole response: `{status, answers, results, items, unhandled?}`. They run side by side,
/// but in the model's order on one resource or in one replay scope. Throws Error.
Task<Json> run_turn(Engine& engine, const Caller& caller, TurnRequest request);

/// `{tools, warnings?}`. The warnings name each definition that could not be made strict. Throws Error.
Task<Json> tool_definitions(const Engine& engine, std::string format, Tenants tenants = {});

}  // namespace opledger
