// The HTTP executors against real sockets, with a server that writes whatever bytes it is told to.

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "config/document.hpp"
#include "declaration.hpp"
#include "storage/folder.hpp"

namespace opledger {
namespace {

using Kind = Verdict::Kind;

const std::string hang_up, endless = "endless", silence = "silence";

std::string reply(int status, const std::string& body, const std::string& headers = "") {
  return concat("HTTP/1.1 ", status, " X\r\nContent-Length: ", body.size(), "\r\n", headers, "\r\n", body);
}

void limit_open_files(rlim_t count) {
  rlimit files{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
  files.rlim_cur = std::min(count, files.rlim_max);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
}

class RawServer {
 public:
  RawServer() : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    require(bind(listener_, generic, size) == 0 && listen(listener_, SOMAXCONN) == 0 &&
                getsockname(listener_, generic, &size) == 0,
            "a test server");
    url = concat("http://127.0.0.1:", ntohs(address.sin_port));
    acceptor_ = std::jthread([this] {
      std::vector<std::jthread> connections;
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0;)
        connections.emplace_back([this, client] { serve(client); });
    });
  }
  ~RawServer() { stop(); }

  void stop() const { shutdown(listener_, SHUT_RDWR); }
  void script(std::deque<std::string> replies) {
    const std::lock_guard lock(mutex_);
    replies_ = std::move(replies);
    requests_.clear();
  }
  std::vector<std::string> requests() {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

  std::string url;
  std::atomic<int> opened = 0, closed = 0;

 private:
  std::string next_reply(std::string request) {
    const std::lock_guard lock(mutex_);
    requests_.push_back(std::move(request));
    std::string next = replies_.empty() ? hang_up : replies_.front();
    if (!replies_.empty()) replies_.pop_front();
    return next;
  }

  // Requests here are small enough to come in one piece.
  void serve(int client) {
    ++opened;
    std::string buffer(64 << 10, 'x');
    for (ssize_t size = 0; (size = recv(client, buffer.data(), buffer.size(), 0)) > 0;) {
      const std::string next = next_reply(buffer.substr(0, size));
      if (next == silence) continue;
      const std::string bytes = next == endless ? "HTTP/1.1 200 OK\r\n\r\n" : next;
      send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      while (next == endless && send(client, buffer.data(), buffer.size(), MSG_NOSIGNAL) > 0) {
      }
      if (!contains(next, "Content-Length")) break;
    }
    close(client);
    ++closed;
  }

  int listener_;
  std::mutex mutex_;
  std::deque<std::string> replies_;
  std::vector<std::string> requests_;
  std::jthread acceptor_;
};

class Http : public ::testing::Test {
 protected:
  Tool tool(const std::string& keys = "{}") {
    const Json usual =
        Document::parse("usual",
                        R"({send: {http: {url: /refunds, json: {reference: "${op.id}"}}}, outcome: {id: /id}})")
            .root;
    Json declaration = merged(usual, Document::parse("keys", keys).root);
    declaration.set("base_url", server.url);
    return build_tool("refund", Field(declaration), surroundings);
  }
  Job job(Duration time = 20s) { return {{.operation_id = "op_1"}, loop.now().steady + time, nullptr}; }
  Verdict send(std::deque<std::string> replies, const std::string& keys = "{}", Duration time = 20s) {
    server.script(std::move(replies));
    return loop.run_until_done(tool(keys).send->executor->run(job(time)));
  }
  Findings look(const std::string& pages, std::deque<std::string> replies) {
    server.script(std::move(replies));
    const Tool made = tool(concat(
        R"(lookup: {http: {url: "/refunds?o=1"}, items: /data, match: {/ref: "${op.id}"}, pages: )", pages, "}"));
    return loop.run_until_done(made.lookup->step.executor->find(job()));
  }
  Future<HttpReply> get() { return client.send({.url = server.url, .deadline = loop.now().steady + 1min}); }
  bool comes_true(const std::function<bool()>& condition) {
    const Duration deadline = loop.now().steady + 20s;
    while (!condition() && loop.now().steady < deadline) wait(loop, loop.sleep(5ms));
    return condition();
  }
  void leave_waiting(std::size_t count) {
    server.script(std::deque<std::string>(count, silence));
    for (std::size_t i = 0; i < count; ++i) std::ignore = get();
    ASSERT_TRUE(comes_true([&] { return server.requests().size() == count; }));
  }

  RawServer server;
  IoLoop loop;
  HttpClient client{loop};
  Surroundings surroundings{loop, client, "."};
  const std::string ok = reply(200, R"({"id": "re_1"})");
  const std::string last_page = reply(200, R"({"data": [{"id": "b", "ref": "op_1"}], "more": false})");
};

TEST_F(Http, ACrowdOfSlowRequestsDoesNotCostAFastOneItsConnection) {
  constexpr int crowd = 1100;
  limit_open_files(RLIM_INFINITY);
  leave_waiting(crowd);
  server.script({ok, ok, ok});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(wait(loop, get()).is_success());
  EXPECT_EQ(server.opened, crowd + 1);
}

TEST_F(Http, ARequestThatFindsNoDescriptorNeverLeft) {
  leave_waiting(128);
  limit_open_files(3);
  const HttpReply refused = wait(loop, get());
  limit_open_files(RLIM_INFINITY);
  EXPECT_NE(refused.error, "");
  EXPECT_FALSE(refused.may_have_left);
}

TEST_F(Http, TheConnectionsOfABurstAreClosedAfterIt) {
  constexpr int burst = 400;
  server.script(std::deque<std::string>(burst, ok));
  std::vector<Future<HttpReply>> replies;
  replies.reserve(burst);
  for (int i = 0; i < burst; ++i) replies.push_back(get());
  for (auto& each : replies) EXPECT_TRUE(wait(loop, std::move(each)).is_success());
  EXPECT_EQ(server.requests().size(), burst);
  EXPECT_TRUE(comes_true([&] { return server.opened - server.closed <= 128; }));
  server.script({ok});
  EXPECT_TRUE(wait(loop, get()).is_success());
}

TEST_F(Http, ARequestCarriesNothingOverFromTheOneBefore) {
  const std::string with_password = "http://user:word@" + server.url.substr(7);
  const std::vector<HttpRequest> requests{
      {.method = "POST", .url = with_password, .headers = {{"X", "1"}}, .body = "a"},
      {.method = "GET", .url = server.url + "/get"},
      {.method = "HEAD", .url = server.url},
      {.method = "DELETE", .url = server.url},
      {.method = "PUT", .url = server.url, .body = "longer"},
      {.method = "POST", .url = server.url}};
  const auto bytes_of = [&](HttpClient& sender, HttpRequest request) {
    const std::string body = request.method == "HEAD" ? "" : "{}";
    server.script({reply(200, body, "Set-Cookie: a=b\r\n")});
    request.deadline = loop.now().steady + 20s;
    EXPECT_EQ(wait(loop, sender.send(std::move(request))).body, body);
    return server.requests();
  };
  for (const auto& request : requests) {
    HttpClient fresh(loop);
    const auto expected = bytes_of(fresh, request);
    for (const auto& before : requests) {
      bytes_of(client, before);
      EXPECT_EQ(bytes_of(client, request), expected) << "after " << before.method;
    }
  }
}

TEST_F(Http, EachStatusHasItsDefaultVerdict) {
  for (const int status : {400, 401, 402, 403, 404, 405, 410, 413, 415, 422})
    EXPECT_EQ(send({reply(status, "{}")}).kind, Kind::failed) << status;
  for (const int status : {200, 302, 408, 409, 417, 500, 503})
    EXPECT_EQ(send({reply(status, "<html>", "Location: /x\r\n")}).kind, Kind::unknown) << status;
  EXPECT_EQ(send({ok}).outcome_id, "re_1");
  EXPECT_EQ(send({reply(429, "", "Retry-After: 7\r\n")}).retry_after, 7s);
  EXPECT_EQ(send({reply(202, R"({"id": 5})")}).kind, Kind::succeeded);
  EXPECT_EQ(send({reply(202, R"({"id": 5})")}, "poll: {http: {url: /x}}").kind, Kind::pending);
}

TEST_F(Http, AWarmConnectionThatDiesIsNotResent) {
  ASSERT_EQ(send({ok}).kind, Kind::succeeded);
  EXPECT_EQ(send({hang_up, ok}).kind, Kind::unknown);
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Http, AReplyThatIsCutOffEndlessOrMissingIsADoubt) {
  for (const auto& bytes : {std::string("HTTP/1.1 200 OK\r\nContent-Type: appl"), endless})
    EXPECT_EQ(send({bytes}, "outcome: null").kind, Kind::unknown) << bytes;
  EXPECT_EQ(send({silence}, "{}", 1s).kind, Kind::unknown);
}

TEST_F(Http, OnlyARequestThatProvablyNeverLeftIsRetryLater) {
  EXPECT_EQ(send({ok}, "{}", 0s).kind, Kind::retry_later);
  EXPECT_TRUE(server.requests().empty());
  server.stop();
  EXPECT_EQ(send({}).kind, Kind::retry_later);
}

TEST_F(Http, TheFirstRuleThatMatchesWinsAndSecretsAreStruckOut) {
  setenv("HTTP_TEST_KEY", "sk_test_123456", 1);
  const Verdict verdict =
      send({reply(409, R"({"code": "closed", "why": "Not with sk_test_123456"})", "X-Final: yes\r\n")}, R"(send:
    http: {headers: {X-Key: "${env.HTTP_TEST_KEY}", X-Empty: ""}}
    rules: [{status: 409, when: {/code: open}, verdict: retry_later},
            {status: 4xx, when: {/code: {contains: clos}, "header:x-final": {exists: true}}, verdict: failed, conclusive: true, message: /why}])");
  EXPECT_TRUE(verdict.kind == Kind::failed && verdict.conclusive);
  EXPECT_EQ(verdict.message, "Not with [secret]");
  EXPECT_TRUE(contains(server.requests().at(0), "X-Empty:"));
}

TEST_F(Http, AResendUsesTheFrozenRequestWithTodaysCredential) {
  Job resend = job();
  resend.frozen = tool("send: {http: {headers: {Authorization: old-secret}}}").request;
  EXPECT_FALSE(contains(resend.frozen->request.dump(), "old-secret"));
  server.script({ok});
  loop.run_until_done(
      tool("send: {http: {url: /v2, headers: {Authorization: new-secret}}}").send->executor->run(resend));
  EXPECT_TRUE(server.requests().at(0).starts_with("POST /refunds ") && contains(server.requests().at(0), "new-secret"));
}

TEST_F(Http, EveryKindOfPagingIsFollowedToItsEnd) {
  const std::string first =
      reply(200, R"({"data": [{"id": "a"}], "more": true, "next": "c/1"})", "Link: </refunds?p=2>; rel=\"next\"\r\n");
  for (const auto& [pages, target] :
       {std::pair("link_header", "/refunds?p=2"), std::pair("{cursor: /next, param: at}", "/refunds?o=1&at=c%2F1"),
        std::pair("{more: /more, after: /id, param: after}", "/refunds?o=1&after=a")}) {
    EXPECT_EQ(look(pages, {first, last_page}).found.size(), 1) << pages;
    EXPECT_TRUE(server.requests().at(1).starts_with(concat("GET ", target, ' '))) << pages;
    EXPECT_FALSE(look(pages, {first, reply(500, "")}).error.empty()) << pages;
    EXPECT_FALSE(look(pages, {first, first, first, last_page}).error.empty()) << "pages that go round in a circle";
  }
}

TEST_F(Http, AMalformedLookupIsNoEvidence) {
  for (const char* body :
       {"{}", R"({"data": [7], "more": false})", R"({"data": []})", R"({"data": [], "more": true})", "<html>"}) {
    EXPECT_FALSE(look("{more: /more, after: /id, param: after}", {reply(200, body)}).error.empty()) << body;
  }
  EXPECT_FALSE(
      look("link_header", {reply(200, R"({"data": []})", "Link: <http://127.0.0.1:1/x>; rel=next\r\n")}).error.empty());
  EXPECT_TRUE(look("single, items_optional: true", {reply(200, "{}")}).error.empty());
}

TEST_F(Http, ACommandReportsOnItsOutputAndAnythingElseIsADoubt) {
  const auto run = [&](const std::string& words, Duration time = 20s) {
    return loop.run_until_done(tool(concat("send: {http: null, command: ", words, "}")).send->executor->run(job(time)));
  };
  EXPECT_EQ(run(R"([sh, -c, 'grep -q op_1 && echo "$0"', '{"verdict": "succeeded", "outcome_id": "c"}'])").outcome_id,
            "c");
  EXPECT_EQ(run("[sh, -c, exit 3]").kind, Kind::unknown);
  EXPECT_EQ(run("[sleep, 60]", 200ms).kind, Kind::unknown);
  EXPECT_EQ(run("[no-such-program]").kind, Kind::retry_later);
}

}  // namespace
}  // namespace opledger
