#include <iostream>

#include "base/log.hpp"
#include "simulation/simulation.hpp"

namespace {

using namespace opledger;
using opledger::testing::Load;
using opledger::testing::Report;
using opledger::testing::Simulation;

constexpr const char* usage = R"(usage: simulate [--seed FIRST] [--seconds S | --seeds COUNT | --trace SEED]
                [--writes PER_SEED] [--only-edits 1]
With only --seed it runs that one; with nothing, ten seconds. --trace prints one run as JSON lines.
With --only-edits tools are edited wherever the promise allows, and have no rules about money, pauses, holds or lists.
)";

// The same seed gives the same run, so the history is only kept on a second one.
void explain(std::int64_t seed, Load load) {
  const Report report = Simulation(seed, load, true).run();
  const auto& [order, problem] = report.violations.at(0);
  for (const auto& line : report.history) {
    if (contains(line, order + ":") || contains(line, order + "/") || contains(line, "*:")) std::cout << line << '\n';
  }
  std::cout << "\nSeed " << seed << ", " << order << ": " << problem << '\n';
}

}  // namespace

int main(int count, char** words) {
  std::map<std::string, std::int64_t> options;
  for (int i = 1; i < count; i += 2) {
    const auto number = i + 1 < count ? parse_integer(words[i + 1]) : std::nullopt;
    if (!number || !contains({"--seed", "--seconds", "--seeds", "--trace", "--writes", "--only-edits"}, words[i])) {
      std::cerr << usage;
      return 2;
    }
    options[words[i]] = *number;
  }
  if (options.empty()) options["--seconds"] = 10;
  Load load{.is_only_edits = options["--only-edits"] != 0};
  if (options.contains("--writes")) load.wishes = static_cast<int>(options["--writes"]);
  log::set_level("off");
  if (options.contains("--trace")) {
    for (const auto& line : Simulation(options["--trace"], load, true).run().trace) std::cout << line << '\n';
    return 0;
  }
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(options["--seconds"]);
  const std::int64_t first = options.contains("--seed") ? options["--seed"] : 1;
  std::int64_t seeds = 0, operations = 0, crashes = 0, edits = 0, violations = 0;
  do {
    const Report report = Simulation(first + seeds, load, false).run();
    if (!report.violations.empty()) explain(first + seeds, load);
    ++seeds;
    operations += report.operations;
    crashes += report.crashes;
    edits += report.edits;
    violations += std::ssize(report.violations);
  } while (violations == 0 && (seeds < options["--seeds"] || std::chrono::steady_clock::now() < end));
  std::cout << "seeds " << first << " to " << first + seeds - 1 << ", " << operations << " operations, " << crashes
            << " crashes, " << edits << " edits, " << violations << " violations\n";
  return violations == 0 ? 0 : 1;
}
