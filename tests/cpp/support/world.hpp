#pragma once

#include "engine/engine.hpp"
#include "scheduler.hpp"
#include "support/memory_store.hpp"
#include "support/provider.hpp"
#include "upkeep.hpp"

namespace opledger::testing {

/// The production engine and recovery, on a virtual loop and a store in memory.
struct Process {
  Process(Timeline& timeline, const MachineClock& clock, Disk& disk, bool is_shared)
      : loop(timeline, clock), store(loop, disk, is_shared) {}

  VirtualLoop loop;
  MemoryStore store;
  std::optional<Engine> engine;
  std::optional<Scheduler> scheduler;
  std::optional<Upkeep> upkeep;
  bool is_ready = false;
  std::optional<Error> start_error;
  std::map<std::uint64_t, std::function<void()>> on_death;
  Scope scope;
};

/// A machine, its disk and a provider, on one timeline.
class World {
 public:
  explicit World(std::uint64_t seed, std::size_t nodes = 1);

  /// Takes effect at the next start or reload, in place of any tool in its `formerly`. Its `lookup`, `poll` and `send`
  /// only say who runs each step: "fake", "caller", or for a lookup "by_arguments". Its `base_url` names the provider's
  /// site, and `marker` the field that carries the operation's id. Its `facts` has only `caller` and `require`.
  void declare(const std::string& name, const Json& declaration);
  /// `is_restored`: it turns the guard on before anything else, as `restore` does.
  void start(std::size_t node = 0, bool is_restored = false);
  /// Has a running node take up the declarations. Throws Error if it refuses them.
  Task<> reload(Process& process);
  void crash(std::size_t node = 0);
  /// The machine's steady clock starts again.
  void reboot();

  /// Runs `work` in a node, as a client outside it would. It gives nothing if the node is down or dies first.
  template <class T>
  Future<std::optional<T>> ask(std::size_t node, std::function<Task<T>(Engine&)> work) {
    Process* process = processes[node].get();
    if (process == nullptr || !process->is_ready) return Future<std::optional<T>>(std::nullopt);
    const Promise<std::optional<T>> promise;
    process->on_death[++asked_] = [promise] { promise.set(std::nullopt); };
    process->scope.spawn(serve<T>(*process, asked_, std::move(work), promise));
    return promise.future();
  }

  Timeline timeline;
  MachineClock clock;
  Disk disk;
  FakeProvider provider{timeline};
  std::map<std::string, std::pair<Tool, Json>> tools;
  std::vector<std::string> dropped;
  Json tenant_values;
  std::shared_ptr<Executor> notify;
  std::function<void(const Operation&, const Event&)> on_event = [](const Operation&, const Event&) {};
  std::function<void(const Process&)> on_configure = [](const Process&) {};
  const MachineClock true_clock;
  VirtualLoop outside{timeline, true_clock};
  std::vector<std::unique_ptr<Process>> processes;

 private:
  template <class T>
  Task<> serve(Process& process, std::uint64_t id, std::function<Task<T>(Engine&)> work,
               Promise<std::optional<T>> promise) {
    co_await process.loop.yield();
    try {
      T result = co_await work(*process.engine);
      outside.post([promise, result = std::move(result)] { promise.set(result); });
    } catch (const Error&) {
      outside.post([promise, error = std::current_exception()] { promise.fail(error); });
    }
    process.on_death.erase(id);
  }

  [[nodiscard]] Tool with_steps(Tool tool, const Json& declaration, Loop& loop);
  Task<> boot(Process& process, bool is_restored);

  std::uint64_t asked_ = 0;
};

}  // namespace opledger::testing
