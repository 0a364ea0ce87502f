// Someone who edits the tools while writes are on record, and has each node take that up in its own time.

#include "simulation/simulation.hpp"

namespace opledger::testing {
namespace {

enum EditKind : std::uint8_t { change_default, change_type, change_case, rename, move_site, move_marker, kinds };

Json& property(Json& tool, std::string_view name) { return *tool.find("parameters")->find("properties")->find(name); }

}  // namespace

void Simulation::make_editable(Json& tool, const std::string& name) {
  tool.set("parameters",
           Json::parse(R"({"type": "object", "properties": {"order": {"type": "string"}, "amount": {"type": "integer"},
    "reason": {"type": "string"}, "line": {"type": "string"}, "currency": {"type": "string"},
    "account": {"type": "string"}}})"));
  tool.set("identity", Json::strings({"order", "line"}));
  if (dice_.chance(40)) {
    tool.erase("identity");
    tool.set("repeat", "never");
  }
  if (dice_.chance(50)) property(tool, "currency").set("default", "usd");
  if (tool["send"].is("caller")) return;
  tool.set("base_url", name);
  tool.set("marker", "reference");
}

const std::pair<Tool, Json>& Simulation::declared(const std::string& name) const {
  for (const auto& [current, tool] : world_.tools) {
    if (current == name || contains(tool.first.formerly, name)) return tool;
  }
  return world_.tools.at(name);
}

std::string Simulation::first_name(const std::string& name) const {
  const Tool& tool = declared(name).first;
  return tool.formerly.empty() ? tool.name : tool.formerly.front();
}

void Simulation::edit(std::string name) {
  Json tool = declared(name).second;
  const int kind = static_cast<int>(dice_.random() % (tool["base_url"].is_null() ? move_site : kinds));
  // An edit that was both made and taken back in a history that is lost is outside the promise.
  if (!edits_made_.emplace(first_name(name), kind).second && weather_.has_restore) return;
  const std::string serial = std::to_string(++report_.edits);
  if (kind >= move_site) moved_.insert(first_name(name));
  if (kind == change_default) {
    Json& currency = property(tool, "currency");
    currency["default"].is_null() || dice_.chance(40)
        ? currency.set("default", currency["default"].is("usd") ? "eur" : "usd")
        : currency.erase("default");
  } else if (kind == change_type) {
    property(tool, "line").set("type", property(tool, "line")["type"].is("string") ? "integer" : "string");
  } else if (kind == change_case) {
    tool["ignore_case"].is_null() ? tool.set("ignore_case", Json::strings({"order"})) : tool.erase("ignore_case");
  } else if (kind == rename) {
    Json formerly = tool["formerly"];
    formerly.push(name);
    tool.set("formerly", std::move(formerly));
    name = concat(first_name(name), '.', serial);
  } else if (kind == move_site) {
    tool.set("base_url", "site-" + serial);
    Json& provider = *tool.find("provider");
    if (!provider["caches_errors"].is_true())
      provider["key_lifetime"].is_null() ? provider.set("key_lifetime", "5m") : provider.erase("key_lifetime");
    if (!provider["commit_within"].is_null()) provider.set("commit_within", dice_.chance(50) ? "1s" : "10s");
  } else {
    tool.set("marker", "field " + serial);
  }
  note(concat("*: ", name, " is declared as ", tool.dump()));
  world_.declare(name, tool);
}

Task<> Simulation::reload_nodes() {
  for (std::size_t node = 0; node < weather_.nodes; ++node) {
    const std::function<Task<bool>(Engine&)> reload = [&](Engine&) -> Task<bool> {
      co_await world_.reload(*world_.processes[node]);
      co_return true;
    };
    for (bool is_done = false; !is_done; co_await world_.outside.sleep(dice_.between(0ms, 10s))) {
      try {
        const auto reply = co_await world_.ask(node, reload);
        is_done = reply.has_value();
      } catch (const Error& error) {
        is_done = error.code() != Code::store_unavailable;
        if (is_done) violation("*", concat("An edit was refused. ", error.what()));
      }
    }
  }
}

Task<> Simulation::edit_tools() {
  for (;;) {
    co_await world_.outside.sleep(dice_.between(1s, 30s));
    if (is_calm_) co_return;
    is_editing_ = true;
    for (auto count = 1 + dice_.random() % 3; count > 0; --count) edit(any_tool().first);
    co_await reload_nodes();
    is_editing_ = false;
  }
}

}  // namespace opledger::testing
