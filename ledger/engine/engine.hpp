#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "engine/limiter.hpp"
#include "engine/queues.hpp"
#include "engine/state.hpp"
#include "base/locks.hpp"
#include "engine/waiters.hpp"
#include "record/event.hpp"
#include "record/names.hpp"
#include "tool/tool.hpp"

namespace opledger {

/// How the engine tells its surroundings of what has been committed.
struct EngineHooks {
  /// The operation wants `wake` after this long, or no longer at all.
  std::function<void(const std::string& operation_id, std::optional<Duration> delay)> schedule = [](auto&, auto) {};
  std::function<void(const Operation&, const Event&)> on_event = [](auto&, auto&) {};
  std::function<void()> on_notice = [] {};
  std::function<Task<>()> reload_declarations;
};

/// What the steps in this folder share. They commit what the rules decide, and only then act on it.
/// All of it lives on the loop's thread.
struct Engine {
  static constexpr std::size_t calls_max = 20'000;  // Being admitted or waiting, in all.
  static constexpr std::size_t queued_max = 5'000;  // Calls that wait for their turn at one provider.

  Engine(Loop& its_loop, Store& its_store, const StoreHeader& header);
  Engine(const Engine&) = delete;
  ~Engine();

  /// Null for a tool that is not declared.
  [[nodiscard]] std::shared_ptr<const Tool> find_tool(std::string_view name) const;
  /// For an operation whose tool has gone: a stand-in that can do nothing.
  [[nodiscard]] std::shared_ptr<const Tool> tool_of(const Operation& operation) const;
  [[nodiscard]] Bindings bindings_for(const Operation& operation, std::int64_t places_ahead = 0) const;
  /// Nothing is in flight or being committed.
  [[nodiscard]] bool is_idle() const { return jobs == 0 && locks.are_all_free(); }

  Loop& loop;
  Store& store;
  Names names;
  std::string store_id;
  LedgerState state;
  std::map<std::string, std::shared_ptr<const Tool>, std::less<>> tools;
  std::map<std::string, std::shared_ptr<const FrozenRequest>> requests;  // By digest.
  Json tenant_values;
  bool keeps_notices = false;
  EngineHooks hooks;

  Locks locks;
  Queues queues;
  Limiter limiter;
  Waiters waiters;
  std::unordered_multimap<std::string, std::int64_t> running;  // This node's attempts, and as token 0 its inquiries.
  std::int64_t jobs = 0;
  Shares calls;
  std::int64_t declarations_loaded = 0;
  std::int64_t last_opened_us = 0;
  Scope scope;
};

/// The operation as it is stored, or nothing if there is none with that id.
Task<std::optional<Operation>> read_operation(Store& store, std::string operation_id);
/// Throws `not_found` also for another tenant's.
Task<Operation> read_visible(Store& store, const Caller& caller, std::string operation_id);
/// The id of the operation that owns an outcome id; empty if none does.
Task<std::string> owner_of(Engine& engine, std::string tenant, std::string tool, std::string outcome_id);

/// Reads the ledger's state again, and with it any tools that workers have declared elsewhere.
Task<> refresh_state(Engine& engine);
/// Applies `edit` to the stored state, in one transaction with whatever else it adds.
Task<> change_state(Engine& engine, std::function<void(LedgerState&, Transaction&)> edit);
/// An event that belongs to no operation, such as the end of a guard.
[[nodiscard]] std::string admin_event(Engine& engine, Json data);

}  // namespace opledger
