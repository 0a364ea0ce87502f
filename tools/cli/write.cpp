#include <fstream>
#include <iostream>
#include <sstream>

#include "command.hpp"
#include "json/text.hpp"
#include "output.hpp"
#include "session.hpp"

namespace opledger {
namespace {

std::string read_input(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const bool is_stdin = path.empty() || path == "-";
  if (!is_stdin && !file) throw Error(Code::bad_request, path + " cannot be read.");
  std::ostringstream text;
  text << (is_stdin ? std::cin.rdbuf() : file.rdbuf());
  if (!is_utf8(text.view()))
    throw Error(Code::bad_request, concat(is_stdin ? "The input" : path, " is not UTF-8. Save it as UTF-8."));
  return text.str();
}

Json body_with_context(const Arguments& arguments) {
  Json context;
  for (const std::string name : {"tenant", "actor", "request"}) context.add(name, arguments[name]);
  Json body = Json::object({{"context", context}});
  if (arguments.has("wait")) body.add("wait", format_duration(arguments.duration("wait", {})));
  return body;
}

int run_call(const Arguments& arguments) {
  Json body = body_with_context(arguments);
  body.add("tool", arguments["TOOL"]);
  body.add("arguments", arguments["ARGUMENTS"] == "-" ? read_input("-") : arguments["ARGUMENTS"]);
  body.add("call_id", arguments["call-id"]);
  if (arguments.has("intent-key")) body.set("intent_key", arguments["intent-key"]);
  body.add("repeat_of", arguments["repeat-of"]);
  body.add("take_tasks", false);
  Session session(arguments.settings(), Duty::write);
  return report_answer(session.exchange("POST", "/v1/calls", body), arguments.has("json"));
}

int run_turn(const Arguments& arguments) {
  Json body = body_with_context(arguments);
  body.add("format", arguments["format"]);
  body.add("response", parse_json(read_input(arguments["FILE"]), {.keep_duplicates = true}));
  body.add("skip_unknown", arguments.has("skip-unknown"));
  Session session(arguments.settings(), Duty::write);
  const Json turn = session.post("/v1/turns", body);
  print(arguments.has("json") ? turn.dump() : turn.pretty());
  int status = turn["status"].is("ok") || turn["status"].is("no_calls") ? exit_status::done : exit_status::failed;
  for (const auto& answer : turn["answers"].items()) {
    const bool has_settled = is_settled(status_named(answer["status"].string()).value_or(Status::refused));
    if (!answer["ok"].is_true()) status = std::max(status, has_settled ? exit_status::failed : exit_status::unsettled);
  }
  return status;
}

int run_tools(const Arguments& arguments) {
  const std::string route =
      arguments.has("output") ? "/v1/outputs/" + percent_encoded(arguments["output"]) : "/v1/tools";
  const Json reply =
      Session(arguments.settings(), Duty::read).get(concat(route, "?format=", percent_encoded(arguments["format"])));
  print(arguments.has("json") ? reply.dump() : reply.pretty());
  return exit_status::done;
}

std::vector<Option> with_context(std::vector<Option> options) {
  options.insert(options.end(), {{"--tenant", "The tenant; by default `default`"},
                                 {"--actor", "The end user"},
                                 {"--request", "The user's request that this belongs to"},
                                 {"--wait", "How long to wait for the outcome"}});
  return options;
}

}  // namespace

std::vector<CommandSpec> write_commands() {
  constexpr auto required = Option::Kind::required;
  const Option format{"--format", "openai-responses, openai-chat, anthropic, gemini or bedrock", required};
  return {{"call", "Make one call", R"(opledger call refund_order '{"order_id": "A1024", "line": 1, "amount": 500}')",
           with_context({{"TOOL", "The tool's name", required},
                         {"ARGUMENTS", "A JSON object, or - to read it from standard input"},
                         {"--call-id", "The model's id for the call"},
                         {"--intent-key", "Your own key for the write"},
                         {"--repeat-of", "An operation to repeat on purpose"}}),
           run_call},
          {"turn", "Run the calls in a model's response, and print what to send it next",
           "opledger turn --format anthropic response.json",
           with_context({{"FILE", "The response; by default standard input"},
                         format,
                         {"--skip-unknown", "Leave calls to other tools unanswered", Option::Kind::flag}}),
           run_turn},
          {"tools",
           "Print the tools' definitions for a model's API",
           "opledger tools --format openai-responses",
           {format, {"--output", "Print the setting for this typed answer instead"}},
           run_tools}};
}

}  // namespace opledger
