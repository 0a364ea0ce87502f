#pragma once

#include "scenarios/scenario.hpp"
#include "undo.hpp"

namespace opledger::testing {

/// Tools whose writes "release" takes back, called in the request "r1".
class Undoable : public Scenario {
 protected:
  using Sent = std::vector<std::string>;

  explicit Undoable(std::size_t nodes = 1) : Scenario(nodes) {
    world.provider.on_send = [this](const Bindings& request, Duration) {
      sent.push_back(concat(request.tool, ' ', request.arguments["order"].text()));
    };
    declare(with_lookup, "release");
  }

  void declare_undoable(const std::string& name, std::string_view keys = "") {
    declare(
        concat(with_lookup,
               R"(undo: {tool: release, arguments: {order: "${op.outcome_id}", of: "${op.outcome_id}", amount: 0}})",
               '\n', keys),
        name);
  }
  Answer write(const std::string& tool, const std::string& its_order = "A1", Duration wait = 30s) {
    return call({.tool = tool, .arguments = order("order: " + its_order), .context = {.request = "r1"}, .wait = wait});
  }
  Json undo(const Undo& asked) {
    return run<Json>([&](Engine& engine) { return opledger::undo(engine, caller, asked); });
  }
  Json undo_request(Duration wait = 30s) { return undo({.request = "r1", .wait = wait}); }
  [[nodiscard]] int releases(const Answer& answer) const {
    return static_cast<int>(world.provider.count(answer.outcome_id));
  }

  Sent sent;
};

}  // namespace opledger::testing
