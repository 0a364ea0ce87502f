#include "mcp/protocol.hpp"

#include <algorithm>

#include "base/background.hpp"
#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger::mcp {
namespace {

constexpr std::size_t message_levels_max = 200, envelope_entries_max = 10'000;

std::string wrapped_in_base64(std::string_view text) { return concat("=?base64?", base64_encoded(text), "?="); }

std::string header_value(const std::string& text) {
  const bool is_plain = std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; }) &&
                        trimmed(text) == text && !(text.starts_with("=?base64?") && text.ends_with("?="));
  return is_plain ? text : wrapped_in_base64(text);
}

bool is_header_name(const std::string& name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](char c) { return c > ' ' && c <= '~' && c != ':'; });
}

// JavaScript writes half of a surrogate pair when a server cuts a string short. The message must not be lost for that.
std::string with_whole_characters(std::string text) {
  const auto half_at = [&](std::size_t at) {
    const bool is_escape = at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0;
    return is_escape ? parse_integer(std::string_view(text).substr(at + 2, 4), 16).value_or(0) & 0xFC00 : 0;
  };
  constexpr std::int64_t high = 0xD800, low = 0xDC00;
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    if (half_at(at) == high && half_at(at + 6) == low) {
      at += 6;
    } else if (half_at(at) == high || half_at(at) == low) {
      text.replace(at + 2, 4, "fffd");
    }
  }
  return text;
}

}  // namespace

bool is_handshake_version(std::string_view version) {
  return contains({"2024-11-05", "2025-03-26", "2025-06-18", std::string(handshake_version)}, version);
}

Reply Reply::failure(Fault fault, const std::string& message, Fate fate) {
  return {.error = Json::object({{"code", static_cast<int>(fault)}, {"message", message}}), .fate = fate};
}

Reply Reply::in(Json response) {
  if (response["error"].is_object()) return {.error = response["error"]};
  if (response["result"].is_object()) return {.result = std::move(*response.find("result"))};
  return failure(Fault::internal, "The response has neither a result nor an error.", Fate::lost);
}

Reply unsupported_version(const Json& requested) {
  Reply reply = Reply::failure(Fault::unsupported_version, "Unsupported protocol version");
  reply.error.add("data", Json::object({{"supported", Json::array({stateless_version})}, {"requested", requested}}));
  return reply;
}

Json request_message(const Json& id, std::string_view method, Json params) {
  Json message = Json::object({{"jsonrpc", "2.0"}, {"method", method}});
  if (!id.is_null()) message.set("id", id);
  message.add("params", std::move(params));
  return message;
}

Json response_message(const Json& id, Reply reply) {
  Json message = Json::object({{"jsonrpc", "2.0"}, {"id", id}});
  reply.has_result() ? message.set("result", std::move(reply.result)) : message.set("error", std::move(reply.error));
  return message;
}

void set_meta(Json& holder, std::string_view name, Json value) {
  if (holder.find("_meta") == nullptr) holder.set("_meta", Json::object());
  holder.find("_meta")->set(name, std::move(value));
}

Json without_tasks(Json capabilities) {
  capabilities.erase("tasks");
  if (Json* extensions = capabilities.find("extensions")) extensions->erase("io.modelcontextprotocol/tasks");
  return capabilities;
}

void erase_meta(Json& holder, std::string_view name) {
  if (holder["_meta"].find(name) == nullptr) return;
  holder.find("_meta")->erase(name);
  if (holder["_meta"].members().empty()) holder.erase("_meta");
}

Json parse_message(std::string_view text) {
  const ParseOptions options{.levels_max = message_levels_max};
  return parse_json(contains(text, "\\u") ? with_whole_characters(std::string(text)) : text, options);
}

Future<Json> parse_message(Loop& loop, std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  return compute_by_size(loop, kept->size(), [kept] {
    Json message = parse_message(*kept);
    // These are unpacked here, since the loop looks into them and copies them.
    for (const std::string_view pointer : {"", "/params", "/params/_meta", "/params/notifications",
                                           "/params/notifications/resourceSubscriptions", "/result", "/result/_meta"}) {
      const Json& part = message.at(pointer);
      if (part.members().size() + part.items().size() > envelope_entries_max)
        throw Error(Code::too_large,
                    "The message, its params, its result and their _meta may each have at most 10,000 members.");
    }
    return message;
  });
}

Headers routing_headers(const Json& request) {
  const Json& params = request["params"];
  const std::string& method = request["method"].string();
  Headers headers{{"MCP-Protocol-Version", header_value(params["_meta"][meta::version].text())},
                  {"Mcp-Method", header_value(method)}};
  if (method == "tools/call" || method == "prompts/get" || method == "resources/read")
    headers.emplace_back("Mcp-Name", header_value(params[method == "resources/read" ? "uri" : "name"].text()));
  return headers;
}

Headers argument_headers(const Json& schema, const Json& arguments) {
  Headers headers;
  for (const auto& [name, property] : schema["properties"].members()) {
    const Json& value = arguments[name];
    if (const std::string& header = property["x-mcp-header"].string(); is_header_name(header) && !value.is_null())
      headers.emplace_back("Mcp-Param-" + header, header_value(value.text()));
    for (auto& nested : argument_headers(property, value)) headers.push_back(std::move(nested));
  }
  return headers;
}

bool headers_agree(const std::string& given, const std::string& wanted) {
  return given == wanted || given == wrapped_in_base64(wanted);
}

bool Lines::feed(std::string_view piece, const std::function<void(std::string_view)>& on_line) {
  bool is_whole = true;
  while (!piece.empty()) {
    const std::size_t end = piece.find('\n');
    if (!is_dropping_) unfinished_ += piece.substr(0, end);
    if (unfinished_.size() > message_bytes_max) {
      unfinished_ = {};
      is_dropping_ = true;
      is_whole = false;
    }
    if (end == std::string_view::npos) break;
    piece.remove_prefix(end + 1);
    if (!std::exchange(is_dropping_, false)) on_line(trimmed(std::exchange(unfinished_, {})));
  }
  return is_whole;
}

}  // namespace opledger::mcp
