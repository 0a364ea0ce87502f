#include "stalls.hpp"

#include "base/text.hpp"
#include "configuration/document.hpp"

namespace opledger::bench {
namespace {

constexpr std::size_t call_bytes = 1'000'000, reply_bytes = 4'100'000, body_bytes = 16'000'000;

// Items with commas between them, up to about `bytes`. A # in the item stands for its number.
std::string many(std::string_view item, std::size_t bytes) {
  const auto mark = item.find('#');
  std::string text;
  for (int number = 0; text.size() < bytes; ++number) {
    mark == std::string_view::npos ? append(text, item, ',')
                                   : append(text, item.substr(0, mark), number, item.substr(mark + 1), ',');
  }
  text.pop_back();
  return text;
}

class Probe {
 public:
  explicit Probe(Rig& rig) : rig_(rig) {}

  Json ask(std::string_view name, const std::string& method, const std::string& target, std::string body = {}) {
    HttpRequest request = rig_.get(target);
    request.method = method;
    request.bytes_max = SIZE_MAX;
    if (method != "GET") request.body = std::move(body);
    auto reply = rig_.send(std::move(request));
    double longest = 0;
    // It goes on a little after the reply, for the work that follows a commit.
    for (double until = 0; until == 0 || milliseconds() < until; rig_.pause(2ms)) {
      longest = std::max(longest, rig_.measure(1, 1, [&](auto) { return rig_.get("/healthz"); }).percentile(1));
      if (until == 0 && reply.await_ready()) until = milliseconds() + 300;
    }
    const HttpReply answer = reply.await_resume();
    report(concat("stalls: ", name, " (HTTP ", answer.status, ')'), longest, "ms");
    return Json::parse(answer.body);
  }

  Json call(std::string_view name, std::string_view tool, std::string_view members, std::string_view more = "") {
    return ask(name, "POST", "/v1/calls",
               concat(R"({"tool":")", tool, R"(","arguments":{"amount":1,)", members, '}', more, '}'));
  }

 private:
  Rig& rig_;
};

void try_calls(Probe& probe) {
  const std::string numbers = many("0", call_bytes), members = many(R"("k#":0)", call_bytes);
  probe.call("1 MB of numbers", "loose", concat(R"("rows":[)", numbers, ']'));
  probe.call("1 MB of members", "refund", concat(R"("order":"A",)", members));
  probe.call("their replay", "refund", concat(members, R"(,"order":"A")"));
  probe.call("their conflict", "refund", concat(R"("order":"A",)", many(R"("j#":0)", call_bytes)));
  probe.call("1 MB as a form", "form", concat(R"("rows":[)", numbers, ']'));
  probe.call("1 MB under 60 levels", "loose",
             concat(R"("rows":)", std::string(60, '['), numbers, std::string(60, ']')));
  probe.call("1 MB of combining marks", "loose",
             concat(R"("text":"e)", join(std::vector<std::string>(250'000, "\u0301\u0323"), ""), '"'));
  const auto allowing = [](const std::string& part) {
    return concat(R"(,"context":{"allow":{"loose":{"allOf":[)", part, "]}}}");
  };
  probe.call("a caller's large schema", "loose", concat(R"("rows":[)", many("0", 400'000), ']'),
             allowing(many(R"({"not":{"const":{}}})", 400'000)));
  probe.call("a caller's patterns", "loose", R"("a":1)", allowing(many(R"({"pattern":"\\pL{100}#"})", 12'000)));
}

void try_replies(Rig& rig, Probe& probe) {
  const std::string usual = rig.provider_reply;
  rig.provider_reply = concat('{', many(R"("k#":0)", reply_bytes), '}');
  const Json answer = probe.call("a reply of 4 MB", "refund", R"("order":"B")");
  probe.call("its replay", "refund", R"("order":"B")");
  probe.ask("its history", "GET", "/v1/operations/" + answer["operation_id"].string());
  rig.provider_reply = concat(R"({"data":[)", many(R"({"ref":#})", reply_bytes), "]}");
  probe.call("lookups of 4 MB", "broken", R"("order":"C")", R"(,"wait":"1s")");
  rig.provider_reply = usual;
}

void try_bodies(Probe& probe) {
  const auto turn = [](const std::string& blocks) {
    return concat(R"({"format":"anthropic","context":{"request":"r"},"response":{"stop_reason":"tool_use","content":[)",
                  blocks, "]}}");
  };
  const std::string use =
      concat(R"({"type":"tool_use","id":"c","name":"loose","input":{"amount":1,"rows":[)", many("0", 7800), "]}}");
  std::vector<std::string> uses;
  uses.reserve(2000);
  for (int i = 0; i < 2000; ++i)
    uses.push_back(concat(use.substr(0, 26), i, use.substr(26, use.size() - 28), R"(,"n":)", i, "}}"));
  probe.ask("a turn of 2,000 calls and 16 MB", "POST", "/v1/turns", turn(join(uses, ",")));
  probe.ask("claims about them", "POST", "/v1/checks",
            concat(R"({"context":{"request":"r"},"claims":[)", many(R"({"arguments":{"n":#}})", 100), "]}"));
  probe.ask("a page of them", "GET", "/v1/operations?limit=1000");
  probe.ask("a turn of 16 MB of empty blocks", "POST", "/v1/turns", turn(many("{}", body_bytes)));
  probe.ask("a body of 16 MB of members", "POST", "/v1/turns", concat('{', many(R"("k#":0)", body_bytes), '}'));
  probe.ask("a tool of 1 MB", "PUT", "/v1/tools/job",
            concat(R"({"parameters":{"properties":{)", many(R"("k#":{})", call_bytes), "}}}"));
  probe.ask("the tools' definitions", "GET", "/v1/tools?format=openai-chat");
  const Json task = probe.call("a call to that tool", "job", R"("a":1)")["task"];
  probe.ask("a report of 16 MB", "POST", "/v1/tasks/" + task["id"].string(),
            concat(R"({"value":[)", many("0", body_bytes), "]}"));
  probe.call("its replay", "job", R"("a":1)");
  probe.ask("an MCP message of 16 MB", "POST", "/mcp",
            concat(R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"loose","arguments":{)",
                   many(R"("k#":0)", body_bytes), "}}}"));
  probe.ask(
      "the same in its envelope", "POST", "/mcp",
      concat(R"({"jsonrpc":"2.0","id":1,"method":"ping","params":{"_meta":{)", many(R"("k#":0)", body_bytes), "}}}"));
  probe.ask("verifying all that", "GET", "/v1/verify");
}

}  // namespace

void stalls(Rig& rig) {
  const std::string url = rig.provider_url + "/fast";
  rig.start(Document::parse("tools", concat(R"(tools:
  loose: {send: {http: {url: ")",
                                            url, R"(", json: "${args}"}}}
  form: {send: {http: {url: ")",
                                            url, R"(", form: "${args}"}}}
  broken:
    send: {http: {json: "${op.id}"}}
    lookup: {http: {url: ")",
                                            url, R"("}, items: /data, match: {/ref: "${op.id}"}, pages: single})"))
                .root);
  Probe probe(rig);
  try_calls(probe);
  try_replies(rig, probe);
  try_bodies(probe);
  report("stalls: peak memory", rig.server_status("VmHWM") / 1024, "MiB");
}

}  // namespace opledger::bench
