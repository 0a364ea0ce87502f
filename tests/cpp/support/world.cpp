#include "support/world.hpp"

#include "engine/catalog.hpp"
#include "guard.hpp"

namespace opledger::testing {

World::World(std::uint64_t seed, std::size_t nodes) : timeline(seed), processes(nodes) {}

void World::declare(const std::string& name, const Json& declaration) {
  tools[name] = {read_tool(name, Field(declaration)), declaration};
}

Task<> World::boot(Process& process, bool is_restored) {
  try {
    const StoreHeader header = co_await open_header(process.store, process.loop);
    Engine& engine = process.engine.emplace(process.loop, process.store, header);
    std::vector<std::shared_ptr<const Tool>> built;
    for (const auto& [name, declared] : tools) {
      Tool tool = declared.first;
      const Json& declaration = declared.second;
      const auto step = [&](std::string_view key) {
        return declaration[key].is("caller") ? Step() : Step{provider.executor(process.loop, tool), tool.name};
      };
      std::vector<std::string> carried{"args"};
      if (!declaration["send"].is("without_key")) carried.emplace_back("op.key");
      if (!declaration["send"].is("without_id")) carried.emplace_back("op.id");
      tool.request = freeze("fake", carried);
      tool.send = step("send");
      tool.poll = step("poll");
      const bool by_id = !declaration["lookup"].is("by_arguments");
      if (!declaration["lookup"].is_null())
        tool.lookup = Lookup{step("lookup"), by_id, {by_id ? "op.id" : "args.order"}};
      built.push_back(std::make_shared<const Tool>(std::move(tool)));
    }
    if (is_restored) co_await raise_guard(engine, "restore");
    co_await install_tools(engine, built);
    process.scheduler.emplace(engine).resume_old_work();
    process.upkeep.emplace(engine, notify, std::nullopt);
    engine.hooks.on_event = [this](const Operation& operation, const Event& event) { on_event(operation, event); };
    process.is_ready = true;
  } catch (const Error& error) {
    process.start_error = error;
  }
}

void World::start(std::size_t node, bool is_restored) {
  auto& process = processes[node] = std::make_unique<Process>(timeline, clock, disk, processes.size() > 1);
  process->scope.spawn(boot(*process, is_restored));
}

void World::crash(std::size_t node) {
  const std::unique_ptr<Process> process = std::move(processes[node]);
  if (!process) return;
  if (process->engine) process->engine->limiter.close();
  if (timeline.chance(50)) process->store.land_unsynced();
  for (auto& entry : process->on_death) outside.post(std::move(entry.second));
}

void World::reboot() {
  ++clock.epoch;
  clock.steady_offset = -timeline.now();
}

}  // namespace opledger::testing
