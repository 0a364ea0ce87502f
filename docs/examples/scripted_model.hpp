#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <opledger/json.hpp>
#include <stdexcept>
#include <thread>

/// Stands in for a model on loopback, speaking Chat Completions. Like a real one, it builds its answer from the
/// tool results that it was sent.
class ScriptedModel {
 public:
  using Json = opledger::Json;

  ScriptedModel() : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 1) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("The scripted model cannot listen.");
    }
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::jthread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) answer(client);
    });
  }
  ~ScriptedModel() { shutdown(listener_, SHUT_RDWR); }

  std::string url;

 private:
  static Json tool_call(const char* id, const char* name, const char* arguments) {
    return Json::object(
        {{"id", id}, {"type", "function"}, {"function", Json::object({{"name", name}, {"arguments", arguments}})}});
  }

  static Json next_message(const Json& messages) {
    Json::Array results;
    for (const auto& message : messages.items()) {
      if (message["role"].is("tool")) results.push_back(Json::parse(message["content"].string()));
    }
    Json message = Json::object({{"role", "assistant"}});
    if (results.empty()) {
      message.set("tool_calls", Json::array({tool_call("call_1", "lookup_stock", R"({"sku": "SKU-17"})"),
                                             tool_call("call_2", "lookup_stock", R"({"sku": "SKU-28"})")}));
    } else if (results.size() < 4) {
      // It asks twice, as a model does that has lost its first answer.
      message.set("tool_calls", Json::array({tool_call(results.size() == 2 ? "call_3" : "call_4", "reserve_stock",
                                                       R"({"sku": "SKU-17", "quantity": 1})")}));
    } else {
      const Json cards = Json::array({results[0]["result"], results[1]["result"]});
      message.set("content",
                  Json::object({{"products", cards}, {"reservation_id", results.back()["outcome_id"]}}).dump());
    }
    return message;
  }

  static void answer(int client) {
    std::string request(1 << 16, '\0');
    for (std::size_t size = 0;;) {
      const auto more = recv(client, &request[size], request.size() - size, 0);
      if (more <= 0) return;
      size += more;
      const auto body = request.find("\r\n\r\n") + 4;
      if (body < 4 || size - body < std::stoul(request.substr(request.find("Content-Length:") + 15))) continue;
      const Json choice =
          Json::object({{"finish_reason", "stop"},
                        {"message", next_message(Json::parse(request.substr(body, size - body))["messages"])}});
      const std::string reply =
          "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + Json::object({{"choices", Json::array({choice})}}).dump();
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      return;
    }
  }

  int listener_;
  std::jthread thread_;
};
