#pragma once

#include <functional>
#include <memory>

#include "http/client.hpp"

namespace opledger {

inline constexpr std::size_t request_bytes_max = 1 << 20;

struct ServerRequest {
  std::string method;
  std::string target;
  Headers headers;
  std::string body;
  bool is_local = false;  // It came through the owner-only socket.
  std::function<bool()> is_present;
  std::shared_ptr<Budget::Share> share;  // For a large body.

  [[nodiscard]] std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
  /// Decoded. Throws Error for a malformed target.
  [[nodiscard]] std::vector<std::string> segments() const;
  [[nodiscard]] Json query() const;
};

struct ServerResponse {
  int status = 200;  // Zero drops the connection with no reply.
  std::string body;
  std::string_view content_type = "application/json";
  Headers headers;
  /// If set, it gives the body piece by piece, and at last nothing. If it throws, the reply is visibly cut off.
  std::function<Task<std::string>()> stream;
};

[[nodiscard]] ServerResponse json_response(const Json& body, int status = 200);

struct Allowance {
  std::size_t body_bytes_max = request_bytes_max;
  std::string holder;  // Whose share of the budget it draws on.
};

class Handler {
 public:
  virtual ~Handler() = default;
  virtual Task<ServerResponse> handle(const ServerRequest& request) = 0;
  /// Asked once the headers have come, before any of the body is read. Throws Error to refuse the request.
  virtual Task<Allowance> screen(const ServerRequest& /*request*/) { co_return Allowance(); }
  /// For a request that could not be read.
  [[nodiscard]] virtual ServerResponse refuse(const Error& error) const = 0;
};

/// HTTP/1.1 on the loop, with no thread for each connection. A client that stalls is dropped.
class Server {
 public:
  /// With a budget, a large body is read only when there is room for it.
  Server(IoLoop& loop, Handler& handler, const Budget* budget = nullptr);
  Server(const Server&) = delete;
  ~Server();

  struct Tls;
  /// Null if there is no certificate. Throws `bad_configuration`.
  [[nodiscard]] static std::shared_ptr<Tls> load_tls(const std::string& certificate_file, const std::string& key_file);
  /// With one it speaks only HTTPS. Connections that are open keep what they have.
  void use(std::shared_ptr<Tls> tls);
  /// Gives the address with the port that it got. Throws Error.
  std::string listen(const std::string& address);
  void listen_locally(const std::string& socket_path);
  void stop_accepting();
  /// Requests that are being handled or answered.
  [[nodiscard]] std::size_t busy() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opledger
