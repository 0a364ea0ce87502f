#pragma once

#include <map>

#include "io/child.hpp"
#include "server/server.hpp"

namespace opledger::bench {

/// Milliseconds on a steady clock.
[[nodiscard]] double milliseconds();
void report(std::string_view name, double value, std::string_view unit);

struct Latencies {
  std::vector<double> each;
  double seconds = 0;
  std::map<int, std::int64_t> statuses;

  [[nodiscard]] double per_second() const { return static_cast<double>(each.size()) / seconds; }
  [[nodiscard]] double percentile(double share);
};

/// Stops the benchmark unless every status is 200.
Latencies all_succeeded(Latencies latencies);

/// A provider in this process, a real `opledger serve` in another, and callers between them.
class Rig final : public Handler {
 public:
  using Request = std::function<HttpRequest(std::int64_t number)>;

  Rig();
  ~Rig() override;

  /// Starts the server, with `changes` over its usual configuration, and gives the milliseconds until it answers.
  double start(const Json& changes = Json::object());
  void stop();
  /// Runs a command to its end, and gives its peak memory in MiB.
  double run_command(std::vector<std::string> words);
  /// A line of the server's /proc status, such as VmRSS in KiB or Threads.
  [[nodiscard]] double server_status(std::string_view name) const;

  /// `count` requests over this many connections.
  Task<Latencies> load(int connections, std::int64_t count, Request request);
  Latencies measure(int connections, std::int64_t count, Request request) {
    return loop.run_until_done(load(connections, count, std::move(request)));
  }
  [[nodiscard]] HttpRequest get(const std::string& target) const;
  /// Calls of `tool` for the orders PREFIX0, PREFIX1 and so on.
  [[nodiscard]] Request calls(std::string tool, std::string prefix, Json more = Json::object()) const;
  Future<HttpReply> send(HttpRequest request) { return http_.send(std::move(request)); }
  Json fetch(const std::string& target);
  void pause(Duration span);

  Task<ServerResponse> handle(const ServerRequest& request) override;
  [[nodiscard]] ServerResponse refuse(const Error& /*error*/) const override { return {.status = 400}; }

  IoLoop loop;
  std::string folder;
  std::string provider_url;
  std::string provider_reply = R"({"status":"succeeded","amount":100})";
  int open_at_provider = 0, most_open_at_provider = 0;

 private:
  Task<bool> call_in_turn(std::int64_t& next, std::int64_t count, const Request& request, Latencies& latencies);

  HttpClient http_{loop};
  Server provider_{loop, *this};
  std::string url_;
  std::optional<Child> server_;
};

}  // namespace opledger::bench
