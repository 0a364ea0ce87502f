// Streamable HTTP, as a client.

#include <set>

#include "base/locks.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "json/text.hpp"
#include "mcp/channel.hpp"

namespace opledger::mcp {
namespace {

/// The messages in a reply's body, which is JSON or an event stream.
class Body {
 public:
  explicit Body(std::function<void(std::string)> on_text) : on_text_(std::move(on_text)) {}

  void feed(std::string_view piece, const Headers& headers) {
    if (!is_stream_) is_stream_ = contains(find_header(headers, "content-type").value_or(""), "text/event-stream");
    if (!*is_stream_) return add(piece);
    lines_.feed(piece, [this](std::string_view line) {
      if (line.empty()) finish();
      if (line.starts_with("data:")) add(line.substr(5));
    });
  }

  void finish() {
    if (!trimmed(text_).empty()) on_text_(std::move(text_));
    text_.clear();
  }

 private:
  void add(std::string_view piece) {
    if (text_.size() <= message_bytes_max) text_ += piece;
  }

  std::function<void(std::string)> on_text_;
  std::optional<bool> is_stream_;
  Lines lines_;
  std::string text_;
};

// These statuses come before a request is run. Any other trouble may have come after.
bool is_refusal(int status) {
  return status == 429 || status == 413 || status == 415 || (status >= 400 && status <= 406);
}

// 400 and 404 also carry errors from inside a tool. Those answer the request by its id, and name no lost session.
Reply reply_without_response(const HttpReply& reply, const Json& id, bool has_session) {
  const bool is_unrun = !reply.may_have_left || is_refusal(reply.status);
  const auto fate = is_unrun ? Reply::Fate::turned_away : Reply::Fate::lost;
  if (const Json body = try_parse_json(reply.body).value_or(Json()); body["error"]["code"].is_number()) {
    const bool lost_session =
        has_session && (reply.status == 404 || contains(lowercase(body["error"]["message"].string()), "session"));
    const bool has_reached_it = (reply.status == 400 || reply.status == 404) && body["id"] == id && !lost_session;
    return {.error = body["error"], .fate = has_reached_it ? Reply::Fate::answered : fate};
  }
  const std::string cause = !reply.error.empty() ? reply.error
                            : reply.is_success() ? "Its reply ended early."
                                                 : concat("Its HTTP status was ", reply.status, ".");
  return Reply::failure(Fault::internal, "The MCP server did not answer. " + cause, fate);
}

class HttpChannel final : public Channel {
 public:
  HttpChannel(IoLoop& loop, HttpClient& http, Address address, Events events)
      : loop_(loop), http_(http), address_(std::move(address)), events_(std::move(events)) {}

  void send(const Json& message, Headers headers) override {
    HttpRequest request = request_for("POST");
    if (!message["params"]["_meta"][meta::version].is_null()) {
      for (auto& header : routing_headers(message)) request.headers.push_back(std::move(header));
      for (auto& header : headers) request.headers.push_back(std::move(header));
    }
    request.headers.emplace_back("Content-Type", "application/json");
    request.body = message.dump();
    scope_.spawn(post(std::move(request), message["method"].is_string() ? message["id"] : Json()));
  }

  bool hang_up(const Json& id) override {
    awaited_->erase(id.dump());
    return true;
  }

  void on_initialized(const std::string& version) override {
    version_ = version;
    scope_.spawn(listen());
  }

  Task<> close() override {
    if (session_.empty()) co_return;
    HttpRequest request = request_for("DELETE");
    request.deadline = loop_.now().steady + 1s;
    co_await http_.send(std::move(request));
  }

 private:
  [[nodiscard]] HttpRequest request_for(std::string method) const {
    HttpRequest request{
        .method = std::move(method), .url = address_.url, .headers = address_.headers, .deadline = duration_max};
    request.headers.emplace_back("Accept", "application/json, text/event-stream");
    if (!session_.empty()) request.headers.emplace_back("Mcp-Session-Id", session_);
    if (!version_.empty()) request.headers.emplace_back("MCP-Protocol-Version", version_);
    return request;
  }

  Task<HttpReply> transfer(HttpRequest request, std::string key) {
    Body body([this](std::string text) { scope_.spawn(deliver(std::move(text))); });
    const std::weak_ptr awaited(awaited_);
    awaited_->insert(key);
    request.is_wanted = [awaited, key] { return !awaited.expired() && awaited.lock()->contains(key); };
    request.on_body = [this, &body, awaited](std::string_view piece, const Headers& headers) {
      if (awaited.expired()) return;
      if (session_.empty()) session_ = find_header(headers, "mcp-session-id").value_or("");
      body.feed(piece, headers);
    };
    HttpReply reply = co_await http_.send(std::move(request));
    awaited_->erase(key);
    if (reply.error.empty()) body.finish();
    // After the deliveries.
    const Locks::Lock lock = co_await deliveries_.take("");
    co_await loop_.yield();
    co_return reply;
  }

  // libcurl cannot be called from its own callbacks, and whoever takes a message may answer it.
  Task<> deliver(std::string text) {
    const Locks::Lock lock = co_await deliveries_.take("");
    co_await loop_.yield();
    try {
      Json message = co_await parse_message(loop_, std::move(text));
      events_.on_message(std::move(message));
    } catch (const Error& error) {
      log::warn(concat("An MCP server sent something that is no message. ", error.what()));
    }
  }

  Task<> post(HttpRequest request, Json id) {
    const bool has_session = !session_.empty();
    std::string key = id.is_null() ? loop_.random_hex() : id.dump();
    const HttpReply reply = co_await transfer(std::move(request), std::move(key));
    // The specification has 404 for a session that is gone, and many servers say 400.
    if (has_session && (reply.status == 404 || reply.status == 400)) events_.on_broken();
    if (id.is_null()) co_return;
    Reply why = reply_without_response(reply, id, has_session);
    why.retry_after = reply.retry_after();
    events_.on_end(id, std::move(why));
  }

  // For what the server has to say outside any request.
  Task<> listen() {
    for (bool is_offered = true; is_offered; co_await loop_.sleep(1s)) {
      const HttpReply reply = co_await transfer(request_for("GET"), "listening");
      is_offered = reply.status / 100 == 2;
    }
  }

  IoLoop& loop_;
  HttpClient& http_;
  Address address_;
  Events events_;
  std::string session_, version_;
  std::shared_ptr<std::set<std::string>> awaited_ = std::make_shared<std::set<std::string>>();
  Locks deliveries_{loop_};  // A large message is read on another thread, and none may overtake it.
  Scope scope_;
};

}  // namespace

std::unique_ptr<Channel> open_http_channel(IoLoop& loop, HttpClient& http, const Address& address,
                                           Channel::Events events) {
  return std::make_unique<HttpChannel>(loop, http, address, std::move(events));
}

}  // namespace opledger::mcp
