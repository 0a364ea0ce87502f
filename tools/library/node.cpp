#include "library/node.hpp"

#include <algorithm>

#include "server/api/api.hpp"
#include "base/log.hpp"
#include "base/uptime.hpp"
#include "engine/catalog.hpp"
#include "gateway/gateway.hpp"
#include "gateway/results.hpp"
#include "guard.hpp"
#include "json/text.hpp"
#include "library/clock.hpp"
#include "notifier.hpp"
#include "record/due.hpp"
#include "store/batch.hpp"
#include "store/postgres.hpp"

namespace opledger {
namespace {

// How long, after the last attempt's own timeout, a shutdown waits for the store and for clients.
constexpr Duration drain_grace = 5s;

// A worker may declare only what runs in workers. Anything else would run with the ledger's own credentials.
void check_runs_in_caller(const Field& declaration) {
  (void)declaration.entries();
  for (const std::string_view key : {"send", "lookup", "poll"}) {
    if (declaration[key] && !runs_in_caller(declaration[key]))
      throw Error(Code::forbidden, concat("A worker's tool may have only the word caller as its ", key, "."));
  }
  for (const std::string_view key : {"authorize", "listing", "webhook", "profile", "base_url"}) {
    if (declaration[key]) throw Error(Code::forbidden, concat("Only the configuration may give a tool its ", key, "."));
  }
}

Json describe_tool(const Tool& tool) {
  return Json::object({{"name", tool.name},
                       {"description", tool.description},
                       {"protection", describe_protection(tool)},
                       {"read_only", tool.read_only},
                       {"has_lookup", tool.lookup.has_value()},
                       {"has_listing", tool.listing != nullptr},
                       {"runs_in_caller", !tool.send->executor}});
}

}  // namespace

Node::Node(IoLoop& its_loop, Settings its_settings, Duty duty, std::unique_ptr<StoreFolder> its_folder)
    : loop(its_loop),
      settings(std::move(its_settings)),
      http(loop, &budget),
      surroundings{loop, http, settings.folder, duty == Duty::write},
      declarations(Declarations::build(settings, surroundings)),
      folder(std::move(its_folder)) {
  try {
    loop.run_until_done(open(duty));
  } catch (...) {
    close();
    throw;
  }
}

Node::~Node() { close(); }

// Coroutines go before what they refer to, and work on other threads must end before either.
void Node::close() {
  if (engine) engine->limiter.close();
  loop.wait_for_helpers();
  server.reset();
  gateway_.reset();
  upkeep.reset();
  scheduler.reset();
  engine.reset();
  store.reset();
}

Task<> Node::open(Duty duty) {
  if (settings.uses_postgres()) {
    auto shared = PostgresStore::open(loop, settings.store);
    loop.use_clock(shared->clock());
    store = std::move(shared);
  } else {
    if (!folder) folder = std::make_unique<StoreFolder>(settings.store);
    folder->hold();
    auto embedded = RocksStore::open(loop, {.folder = settings.store, .repair = duty == Duty::repair});
    rocks = embedded.get();
    store = std::move(embedded);
  }
  if (duty == Duty::repair) {
    const Record founded = co_await store->get(std::string(keys::ledger));
    if (!founded)
      throw Error(Code::store_unavailable,
                  "The ledger's secret is lost, so earlier writes could not be recognised. Use `opledger restore "
                  "BACKUP --force`.");
  }
  const StoreHeader header = co_await open_header(*store, loop);
  if (rocks != nullptr) co_await join_machine_epoch(loop, *store);

  engine = std::make_unique<Engine>(loop, *store, header);
  engine->tenant_values = declarations.tenant_values;
  engine->hooks.reload_declarations = [this] { return load_declared(); };
  engine->hooks.on_event = [this](const Operation& operation, const Event& event) {
    metrics.observe(operation, event);
    if (upkeep) upkeep->on_event();
  };
  api = std::make_unique<Api>(*this);
  server = std::make_unique<Server>(loop, *api, &budget);
  if (duty != Duty::write) {
    for (const auto& tool : declarations.tools) engine->tools[tool->name] = tool;
    engine->limiter.close();
    co_await refresh_state(*engine);
    co_return;
  }
  co_await refresh_state(*engine);
  if (!engine->state.fenced_to.empty())
    throw Error(Code::store_unavailable,
                concat("This ledger has moved to ", engine->state.fenced_to, ". Point `store` there."));
  co_await install_tools(*engine, declarations.tools);
  if (engine->state.guard_is_on)
    log::warn("The guard is on: new writes are looked up before they are sent. End it with `opledger guard --end`.");
  scheduler = std::make_unique<Scheduler>(*engine);
  upkeep = std::make_unique<Upkeep>(*engine, declarations.notify, declarations.retention);
  scheduler->resume_old_work();
  if (folder) server->listen_locally(folder->socket_path());
}

mcp::Gateway& Node::gateway() {
  if (gateway_) return *gateway_;
  // Only a stateless server's questions say which of several clients they are for.
  for (const auto& wrapped : declarations.servers) wrapped.connection->greeting.version = mcp::stateless_version;
  mcp::Gateway::Offer offer{declarations.tools, declarations.servers, declarations.tenant_values,
                            mcp::place_of_ledger(settings)};
  gateway_ = std::make_unique<mcp::Gateway>(loop, link_to_own(*api), std::move(offer));
  gateway_->start("");
  return *gateway_;
}

std::string Node::listen() {
  if (!declarations.servers.empty()) gateway();
  const Listening& listening = declarations.listening;
  return url = (listening.key_file.empty() ? "http://" : "https://") +
               server->listen(listening.address, listening.certificate_file, listening.key_file);
}

Task<> Node::drain() {
  engine->limiter.close();
  engine->waiters.wake_all();
  server->stop_accepting();
  // A connection may have been accepted and not yet handed over.
  co_await loop.yield();
  if (gateway_) co_await gateway_->finish_work();
  Duration longest = 0ms;
  for (const auto& entry : engine->tools) longest = std::max(longest, entry.second->timeout);
  const Duration began = uptime();
  for (;; co_await loop.sleep(2ms)) {
    const Duration waited = uptime() - began;
    if (!engine->is_idle() && waited < longest + drain_grace) continue;
    engine->waiters.wake_all();
    if (waited > drain_grace || (server->busy() == 0 && engine->calls.total() == 0 && !(upkeep && upkeep->is_busy())))
      break;
  }
  for (const auto& wrapped : declarations.servers) co_await wrapped.connection->close();
}

// Even a short pattern can take long to compile.
Task<std::shared_ptr<const Tool>> Node::build_declared(std::string name, Json declaration) {
  const auto build = [&] { return std::make_shared<const Tool>(build_tool(name, Field(declaration), surroundings)); };
  const bool has_patterns = contains(declaration.dump(), "\"pattern");
  co_return co_await compute_by_size(loop, has_patterns ? light_bytes_max : 4 * declaration.size_in_bytes(), build);
}

Task<> Node::load_declared() {
  const Locks::Lock lock = co_await engine->locks.take("loading declarations");
  Rows rows(*store, Range::with_prefix({keys::declared}));
  while (const Row* row = co_await rows.next()) {
    const std::string name = row->key.substr(1);
    if (is_configured(name) || loaded_[name] == version_of(row->value)) continue;
    try {
      auto tool = co_await build_declared(name, Json::from_dump(row->value)["declaration"]);
      engine->tools[name] = std::move(tool);
    } catch (const Error& error) {
      // One worker's tool must not keep the node from serving the others.
      engine->tools.erase(name);
      log::error(concat("The stored declaration of ", name, " cannot be used. ", error.what()));
    }
    loaded_[name] = version_of(row->value);
  }
}

Task<> Node::declare(const Caller& caller, std::string name, Json declaration) {
  if (is_configured(name))
    throw Error(Code::forbidden, concat(name, " is in the ledger's configuration, and a worker cannot replace it."));
  check_runs_in_caller(Field(declaration));
  if (declaration["send"].is_null()) declaration.set("send", "caller");
  std::vector<std::shared_ptr<const Tool>> tools;
  tools.push_back(co_await build_declared(name, declaration));
  if (engine->tools.size() >= tools_max && !engine->find_tool(name))
    throw Error(Code::limit_exceeded, "There are 10,000 tools already.");

  const Locks::Lock lock = co_await engine->locks.take("declarations");
  const std::string key = keys::of(keys::declared, name);
  const Record record = co_await store->get(key);
  if (record) {
    const Json earlier = Json::from_dump(record.value);
    if (earlier["declaration"] == declaration) {
      // It may be another node that stored it.
      if (loaded_[name] != version_of(record.value)) co_await load_declared();
      if (store->is_shared()) co_await refresh_state(*engine);
      if (engine->find_tool(name)) co_return;
    }
    const auto tenants = Field(earlier)["tenants"].texts();
    const auto is_covered = [&](const std::string& tenant) { return caller.covers(tenant); };
    if (caller.tenants && (tenants.empty() || !std::all_of(tenants.begin(), tenants.end(), is_covered))) {
      throw Error(Code::forbidden, concat(name, " was declared for tenants that this token does not have."));
    }
  }
  const Json stored = Json::object(
      {{"declaration", declaration}, {"tenants", caller.tenants ? Json::strings(*caller.tenants) : Json()}});
  const std::vector<Write> writes{{key, stored.dump()}};
  co_await install_tools(*engine, tools, writes);
  if (scheduler) scheduler->reconsider_stuck();
}

const Output& Node::output(const std::string& name) const {
  const auto found = declarations.outputs.find(name);
  if (found == declarations.outputs.end())
    throw Error(Code::not_found, concat("There is no output \"", excerpt(name, 80), "\" in the configuration."));
  return found->second;
}

Task<> Node::count_unsettled(const Caller& caller, Json& status) {
  std::map<Status, std::int64_t> counts;
  std::optional<DueEntry> oldest;
  Range all = Range::with_prefix({keys::due});
  all.limit = 2048;
  Rows rows(*store, all);
  while (const Row* row = co_await rows.next()) {
    DueEntry entry = decode_due(row->key, row->value);
    if (!caller.covers(entry.tenant)) continue;
    ++counts[entry.status];
    if (entry.doubted_since && (!oldest || entry.doubted_since < oldest->doubted_since)) oldest = std::move(entry);
  }
  Json notices = co_await describe_notices(*engine, caller);
  status.set("notices", std::move(notices));

  Json unsettled;
  for (Status state{}; !is_settled(state); state = static_cast<Status>(static_cast<int>(state) + 1))
    unsettled.add(name_of(state), counts[state]);
  status.set("unsettled", std::move(unsettled));
  if (!oldest) co_return;
  status.set("oldest_doubt",
             Json::object({{"operation_id", oldest->operation_id},
                           {"since", format_time(*oldest->doubted_since)},
                           {"age_seconds", std::max(loop.now().wall - *oldest->doubted_since, 0ms) / 1s}}));
}

Task<Json> Node::status(const Caller& caller) {
  Json status = Json::object({{"version", OPLEDGER_VERSION},
                              {"guard", describe_guard(*engine)},
                              {"in_flight", engine->jobs},
                              {"waiting", engine->limiter.parked()},
                              {"unsettled", nullptr},
                              {"oldest_doubt", nullptr},
                              {"notices", nullptr}});
  try {
    co_await count_unsettled(caller, status);
  } catch (const Error&) {
    // What cannot be counted stays null, which zero would hide.
    if (store->fault().empty()) throw;
  }
  status.add("store", Json::object({{"kind", rocks != nullptr ? "rocksdb" : "postgresql"},
                                    {"id", engine->store_id},
                                    {"format", store_format},
                                    {"healthy", store->fault().empty()}}));
  Json tools = Json::array();
  for (const auto& entry : engine->tools) tools.push(describe_tool(*entry.second));
  status.add("tools", std::move(tools));
  co_return status;
}

}  // namespace opledger
