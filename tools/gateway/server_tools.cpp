#include "gateway/server_tools.hpp"

#include <set>

#include "base/log.hpp"
#include "base/text.hpp"

namespace opledger::mcp {

std::string ServerTools::offered_name(const WrappedServer& server, const std::string& tool) const {
  std::string name = servers_.size() == 1 && !contains(reserved_, tool) ? tool : concat(server.name, '_', tool);
  const auto is_taken = [&] {
    const auto known = tools_.find(name);
    return contains(reserved_, name) || (known != tools_.end() && known->second->connection != server.connection);
  };
  while (is_taken()) name += '_';
  return name;
}

Json ServerTools::learn(const WrappedServer& server, const Json& definitions) {
  Json offered = Json::array();
  for (const auto& definition : definitions.items()) {
    if (definition["name"].string().empty()) continue;
    const std::string name = offered_name(server, definition["name"].string());
    if (const auto known = tools_.find(name); known == tools_.end() || known->second->definition != definition)
      tools_.insert_or_assign(name, std::make_shared<WrappedTool>(server, definition, loop_));
    offered.push(tools_[name]->offered_as(name));
  }
  return offered;
}

Task<Reply> ServerTools::refresh(const WrappedServer& server) {
  Reply reply = co_await list_all(*server.connection, "tools/list", "tools");
  if (!reply.has_result()) co_return reply;
  std::vector<std::string> names;
  for (const auto& definition : reply.result.items()) names.push_back(definition["name"].string());
  std::erase_if(tools_, [&](const auto& known) {
    return known.second->connection == server.connection && !contains(names, known.second->definition["name"].string());
  });
  for (const auto& declared : server.declarations.members()) {
    if (contains(names, declared.first)) continue;
    log::warn(concat("mcp_servers.", server.name, " declares the tool ", declared.first,
                     ", which the server does not list. The nearest is \"", nearest(declared.first, names), "\"."));
  }
  co_return Reply{learn(server, reply.result)};
}

Task<std::shared_ptr<WrappedTool>> ServerTools::find(std::string name) {
  std::string trouble;
  for (const auto& server : servers_) {
    if (tools_.contains(name)) break;
    const Reply reply = co_await refresh(server);
    if (!reply.has_result()) trouble = reply.error["message"].text();
  }
  if (tools_.contains(name)) co_return tools_[name];
  if (!trouble.empty()) throw Error(Code::unknown_tool, trouble);
  co_return nullptr;
}

Task<Reply> list_all(Connection& server, std::string method, std::string key) {
  Reply reply = co_await server.open();
  if (!reply.has_result()) co_return reply;
  Json all = Json::array();
  if (server.profile().capabilities[method.substr(0, method.find('/'))].is_null()) co_return Reply{all};
  std::set<std::string> cursors;
  for (Request request{method}; cursors.insert(request.params.dump()).second;) {
    reply = co_await server.request(request);
    if (!reply.has_result()) co_return reply;
    for (const auto& item : reply.result[key].items()) all.push(item);
    if (reply.result["nextCursor"].is_null()) break;
    request.params.set("cursor", reply.result["nextCursor"]);
  }
  co_return Reply{std::move(all)};
}

}  // namespace opledger::mcp
