// The HTTP executors against real sockets, with a server that writes whatever bytes it is told to.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "configuration/document.hpp"
#include "declaration.hpp"
#include "storage/folder.hpp"

namespace {
std::atomic<bool> resolver_is_stuck = false;
}

// Stands in for the C library's, so that a test can have a name that takes long without asking any server.
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  if (name == nullptr || std::string_view(name) != "stuck.invalid")
    return reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"))(name, service, hints, found);
  for (int waits = 0; resolver_is_stuck && waits < 2000; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  resolver_is_stuck = false;
  return EAI_NONAME;
}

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

TEST_F(Http, ARequestIsGivenUpWithoutWaitingForItsHostName) {
  resolver_is_stuck = true;
  const HttpReply given_up =
      wait(loop, client.send({.url = "http://stuck.invalid/", .deadline = loop.now().steady + 100ms}));
  EXPECT_TRUE(resolver_is_stuck.exchange(false));
  EXPECT_FALSE(given_up.may_have_left || given_up.error.empty());
}

TEST_F(Http, AReplyThatCameWhileTheLoopStoodStillIsReadBeforeItsDeadlineIsJudged) {
  server.script({ok});
  HttpRequest request{.url = server.url, .deadline = loop.now().steady + 1s};
  auto future = client.send(std::move(request));
  std::function<void()> stop_once_sent = [&] {
    server.requests().empty() ? loop.post(stop_once_sent) : std::this_thread::sleep_for(1200ms);
  };
  loop.post(stop_once_sent);
  EXPECT_TRUE(wait(loop, std::move(future)).is_success());
}

TEST_F(Http, ALargeReplyWaitsForRoomInTheBudget) {
  const Budget budget(4 << 20);
  HttpClient thrifty(loop, &budget);
  auto taken = budget.ask(server.url, 1 << 20, Budget::Use::reply);
  server.script({reply(200, std::string(500'000, 'x'))});
  auto future = thrifty.send({.url = server.url + "/", .deadline = loop.now().steady + 20s});
  wait(loop, loop.sleep(200ms));
  EXPECT_FALSE(future.await_ready());
  taken.reset();
  EXPECT_EQ(wait(loop, std::move(future)).body.size(), 500'000);
}

TEST_F(Http, ASuccessThatCarriesAnErrorIsADoubtUnlessTheToolReadsIt) {
  for (const std::string said : {R"("errors": [{}])", R"("error": "x")", R"("ok": false)", R"("success": false)"}) {
    for (const int status : {200, 202}) {
      const Verdict verdict = send({reply(status, concat(R"({"id": "a", )", said, '}'))}, "poll: {http: {url: /a}}");
      EXPECT_TRUE(verdict.kind == Kind::unknown && !verdict.answered) << said;
    }
  }
  for (const std::string said :
       {R"("errors": [])", R"("error": null)", R"("error": false)", R"("error": 0)", R"("ok": true)"})
    EXPECT_EQ(send({reply(200, concat(R"({"id": "a", )", said, '}'))}).kind, Kind::succeeded) << said;
  const std::string failed = reply(200, R"({"id": "a", "state": "no", "error": "x"})");
  EXPECT_EQ(send({failed}, "outcome: {state: {from: /state, succeeded: [yes], failed: [no]}}").kind, Kind::failed);
  EXPECT_EQ(send({failed}, "send: {rules: {when: {/error: [w, x]}, verdict: retry_later}}").kind, Kind::retry_later);
  EXPECT_EQ(send({failed}, "send: {rules: {when: {/error: [{contains: [w, x]}]}, verdict: failed}}").kind,
            Kind::failed);
  EXPECT_EQ(send({failed}, "read_only: true").kind, Kind::succeeded);
  EXPECT_EQ(send({reply(200, R"({"data": null, "errors": ["slow"]})")}, "{read_only: true, outcome: null}").kind,
            Kind::unknown);
}

TEST_F(Http, OnlyAnAnswerThatSaysSoIsAbsence) {
  const auto is_absence = [&](const std::string& keys, int status, const std::string& body) {
    server.script({reply(status, body)});
    const Tool made = tool(concat(R"(lookup: {http: {url: /a}, match: {/ref: "${op.id}"}, )", keys, '}'));
    const Findings findings = loop.run_until_done(made.lookup->step.executor->find(job()));
    return findings.error.empty() && findings.found.empty();
  };
  const std::string list = "items: /data/list, items_optional: true, pages: single", object = "absent: [404]";
  EXPECT_TRUE(is_absence(list, 200, R"({"data": {}})"));
  EXPECT_TRUE(is_absence(object, 404, R"({"error": "no such refund"})"));
  EXPECT_TRUE(is_absence(object, 200, R"({"ref": null})"));
  for (const char* body : {R"({"data": {"list": []}, "errors": ["slow"]})", R"({"ok": false})", R"({"data": null})",
                           R"({"message": "busy"})"}) {
    EXPECT_FALSE(is_absence(list, 200, body)) << body;
    EXPECT_FALSE(is_absence(object, 200, body)) << body;
  }
  EXPECT_FALSE(is_absence(list, 202, R"({"data": {}})"));
  EXPECT_FALSE(is_absence(list + ", rules: {when: {/partial: true}, verdict: unknown}", 200,
                          R"({"data": {}, "partial": true})"));
  EXPECT_FALSE(
      is_absence(object + ", rules: {when: {/error: no_route}, verdict: unknown}", 404, R"({"error": "no_route"})"));
  EXPECT_TRUE(
      is_absence(list + ", rules: {when: {/error: none_yet}, verdict: absent}", 200, R"({"error": "none_yet"})"));
}

TEST_F(Http, AConditionThatCanNeverHoldIsRefused) {
  for (const char* rule : {R"(when: {/a: {contains: []}})", R"(when: {"header:X": []})", R"(when: {"header: X": a})",
                           "status: 099", "when: {/a: {exists: false, contains: x}}", "when: {/a: 1, /a/b: 2}"}) {
    EXPECT_THROW(tool(concat("send: {rules: {verdict: failed, ", rule, "}}")), Error) << rule;
  }
  for (const char* match : {R"("header:X": a)", R"(/id: "${op.outcome_id}")"})
    EXPECT_THROW(tool(concat(R"(lookup: {http: {url: /a}, match: {/ref: "${op.id}", )", match, "}}")), Error) << match;
  EXPECT_EQ(send({reply(200, R"({"made": []})")}, "send: {rules: {when: {/made: []}, verdict: failed}}").kind,
            Kind::failed);
}

TEST_F(Http, AnOversizedSuccessIsReadFromItsStartOrNeverAskedForAgain) {
  const std::string padding(5 << 20, 'x');
  const Verdict read = send({reply(200, concat(R"({"id": "a", "data": ")", padding, "\"}"))});
  EXPECT_EQ(read.result.dump(), R"({"id":"a"})");
  EXPECT_EQ(read.kind, Kind::succeeded);
  const std::string id_last = reply(200, concat(R"({"data": ")", padding, R"(", "id": "a"})"));
  const Verdict unread = send({id_last}, "send: {rules: {when: {/id: {exists: false}}, verdict: failed}}");
  EXPECT_TRUE(unread.kind == Kind::unknown && unread.oversized);
  EXPECT_EQ(send({reply(200, concat(R"({"id": "a", "errors": [")", padding, "\"]}"))}).kind, Kind::unknown);
  EXPECT_EQ(look("single", {id_last}).retry_after, 1h);
  EXPECT_EQ(look("single", {reply(429, "", "Retry-After: 60\r\n")}).retry_after, 1min);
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
