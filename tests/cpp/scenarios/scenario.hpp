#pragma once

#include <gtest/gtest.h>

#include "engine/engine.hpp"
#include "support/world.hpp"

namespace opledger {

inline void PrintTo(Status status, std::ostream* out) { *out << name_of(status); }
inline void PrintTo(const Json& json, std::ostream* out) { *out << json.dump(); }

}  // namespace opledger

namespace opledger::testing {

inline constexpr std::string_view with_keys = "provider: {key_lifetime: 1h}\n";
inline constexpr std::string_view with_lookup = "lookup: fake\nprovider: {commit_within: 2m, read_lag: 5s}\n";

/// The engine on a fake clock, with one tool named "refund" unless a test declares more.
class Scenario : public ::testing::Test {
 protected:
  explicit Scenario(std::size_t nodes = 1) : world(1, nodes) {}

  /// Declares a tool with these YAML keys over the usual ones, and restarts.
  void declare(std::string_view keys = "", const std::string& name = "refund");
  void restart();
  /// Arguments for order A1, with these YAML keys over them.
  static Json order(std::string_view changes = "");

  Answer call(Call call);
  Answer refund(std::string_view changes = "", Duration wait = 30s) {
    return call({.arguments = order(changes), .wait = wait});
  }
  Future<std::optional<Reply>> begin(Call call, std::size_t node = 0);
  /// A refusal comes back as an answer.
  Answer decide(Verb verb, const Answer& answer, const Ruling& ruling = {});
  Operation operation(const Answer& answer);
  Status status_of(const Answer& answer) { return operation(answer).status; }
  static std::string code_of(const Answer& answer) { return answer.error ? answer.error->code : ""; }

  [[nodiscard]] std::size_t effects() const { return world.provider.count("A1"); }
  [[nodiscard]] std::size_t requests() const { return world.provider.keys_seen.size(); }
  void advance(Duration span) { world.timeline.advance(span); }
  void script(std::initializer_list<Fault> faults) { world.provider.faults = faults; }

  template <class T>
  T finish(Future<std::optional<T>> future) {
    while (!future.await_ready() && world.timeline.step(world.timeline.now() + 2h)) {
    }
    return future.await_resume().value();
  }

  template <class T = Json>
  T run(std::function<Task<T>(Engine&)> work) {
    return finish(world.ask<T>(0, std::move(work)));
  }

  World world;
  Caller caller{.token = "agent"};
  Caller person{.token = "operator"};
};

}  // namespace opledger::testing
