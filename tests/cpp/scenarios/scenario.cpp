#include "scenarios/scenario.hpp"

#include "configuration/document.hpp"
#include "rules/answers.hpp"

namespace opledger::testing {
namespace {

Json over(const std::string& usual, std::string_view changes) {
  const Json base = Document::parse("usual", usual).root;
  return changes.empty() ? base : merged(base, Document::parse("changes", std::string(changes)).root);
}

}  // namespace

void Scenario::declare(std::string_view keys, const std::string& name) {
  world.declare(name, over(R"({identity: [order], ignore: [reason], amount: "${args.amount}", timeout: 10s})", keys));
  restart();
}

void Scenario::restart() {
  for (std::size_t node = 0; node < world.processes.size(); ++node) {
    world.crash(node);
    world.start(node);
    advance(10ms);
  }
}

Json Scenario::order(std::string_view changes) { return over("{order: A1, amount: 500, reason: damaged}", changes); }

Future<std::optional<Reply>> Scenario::begin(Call call, std::size_t node) {
  if (call.tool.empty()) call.tool = "refund";
  if (call.arguments.is_null()) call.arguments = order();
  return world.ask<Reply>(node, [this, call](Engine& engine) { return engine.call(caller, call); });
}

Answer Scenario::call(Call call) { return finish(begin(std::move(call))).answer; }

Answer Scenario::decide(Verb verb, const Answer& answer, const Ruling& ruling) {
  try {
    return run<Answer>([&](Engine& engine) { return engine.rule(person, verb, answer.operation_id, ruling); });
  } catch (const Error& error) {
    return refusal(error);
  }
}

Operation Scenario::operation(const Answer& answer) {
  return run<Operation>([&](Engine& engine) { return read_visible(engine.store(), person, answer.operation_id); });
}

}  // namespace opledger::testing
