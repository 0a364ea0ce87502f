#include "base/text.hpp"
#include "model/formats.hpp"

namespace opledger {
namespace {

using End = ModelResponse::End;

Json function_of(const Definition& definition, const std::string& name) {
  Json function = Json::object({{"name", name}});
  function.add("description", definition.description);
  function.add("parameters", definition.schema);
  function.add("strict", definition.strict);
  return function;
}

void read_message(const Json& item, ModelResponse& read) {
  // A model may comment before it gives its final answer.
  read.text.clear();
  for (const auto& part : item["content"].items()) {
    if (part["type"].is("output_text")) read.text += part["text"].string();
    if (part["type"].is("refusal")) classify_end(read, part["refusal"].string(), {}, {part["refusal"].string()});
  }
}

// An SDK's dump has null for each field that the API left out, and the API refuses these as input.
Json as_input(Json item) {
  if (contains({"reasoning", "message", "function_call", "custom_tool_call"}, item["type"].string())) {
    std::erase_if(item.edit_members(), [](const Json::Member& member) {
      return member.second.is_null() || member.first == "parsed_arguments";
    });
  } else if (item["status"].is_null()) {
    item.erase("status");
  }
  return item;
}

ModelResponse read_responses(const Json& response) {
  ModelResponse read;
  for (const auto& item : response["output"].items()) read.items.push_back(as_input(item));
  const std::string& status = response["status"].string();
  const std::string& detail = response["incomplete_details"]["reason"].string();
  classify_end(read, detail.empty() ? status : detail, {"completed", ""}, {});
  for (const auto& item : read.items) {
    if (item["type"].is("message")) read_message(item, read);
    const bool is_custom = item["type"].is("custom_tool_call");
    if (!is_custom && !item["type"].is("function_call")) continue;
    if (read.end == End::complete) classify_end(read, item["status"].string(), {"completed", ""}, {});
    const std::string& space = item["namespace"].string();
    read.calls.push_back({item["call_id"].text(), (space.empty() ? "" : space + '.') + item["name"].string(),
                          item[is_custom ? "input" : "arguments"], is_custom, item});
  }
  return read;
}

Json::Array responses_results(const std::vector<ToolResult>& results) {
  Json::Array items;
  for (const auto& [call, answer, is_error] : results) {
    Json item = Json::object(
        {{"type", call->item["type"].string() + "_output"}, {"call_id", call->id}, {"output", answer.dump()}});
    item.add("caller", call->item["caller"]);
    items.push_back(std::move(item));
  }
  return items;
}

// "billing.refund" is the function "refund" in the namespace "billing".
Json responses_tools(const std::vector<Definition>& definitions) {
  Json::Array tools;
  for (const auto& definition : definitions) {
    const auto dot = definition.name.find('.');
    Json function = function_of(definition, plain_name(definition.name.substr(dot + 1)));
    function.edit_members().emplace(function.edit_members().begin(), "type", "function");
    if (dot == std::string::npos) {
      tools.push_back(std::move(function));
      continue;
    }
    const std::string space = plain_name(definition.name.substr(0, dot));
    if (tools.empty() || !tools.back()["type"].is("namespace") || !tools.back()["name"].is(space)) {
      tools.push_back(Json::object({{"type", "namespace"},
                                    {"name", space},
                                    {"description", "The tools of " + space + "."},
                                    {"tools", Json::array()}}));
    }
    tools.back().find("tools")->push(std::move(function));
  }
  return tools;
}

// Several choices are alternatives, so only the first is read.
ModelResponse read_chat(const Json& response) {
  const Json& choice = response.at("/choices/0");
  const Json& message = choice["message"];
  ModelResponse read{.items = {message}, .text = message["content"].string()};
  classify_end(read, choice["finish_reason"].string(),
               {"stop", "tool_calls", "function_call", "eos", "eos_token", "stop_sequence"}, {"content_filter"});
  if (const std::string& refusal = message["refusal"].string(); !refusal.empty())
    classify_end(read, refusal, {}, {refusal});
  for (const auto& call : message["tool_calls"].items()) {
    const bool is_custom = call["custom"].is_object();
    const Json& body = call[is_custom ? "custom" : "function"];
    read.calls.push_back(
        {call["id"].text(), body["name"].string(), body[is_custom ? "input" : "arguments"], is_custom, call});
  }
  if (const Json& old = message["function_call"]; old.is_object() && read.calls.empty()) {
    read.calls.push_back({"", old["name"].string(), old["arguments"], false, old});
  }
  return read;
}

Json::Array chat_results(const std::vector<ToolResult>& results) {
  Json::Array messages;
  for (const auto& [call, answer, is_error] : results) {
    const bool is_old_style = call->item["name"].is_string();
    messages.push_back(is_old_style
                           ? Json::object({{"role", "function"}, {"name", call->name}, {"content", answer.dump()}})
                           : Json::object({{"role", "tool"}, {"tool_call_id", call->id}, {"content", answer.dump()}}));
  }
  return messages;
}

Json chat_tools(const std::vector<Definition>& definitions) {
  Json tools = Json::array();
  for (const auto& definition : definitions)
    tools.push(
        Json::object({{"type", "function"}, {"function", function_of(definition, plain_name(definition.name))}}));
  return tools;
}

std::vector<RecordedResult> responses_results_in(const Json& item) {
  if (!item["type"].is("function_call_output") && !item["type"].is("custom_tool_call_output")) return {};
  return {{item["call_id"].text(), "", item["output"]}};
}

std::vector<RecordedResult> chat_results_in(const Json& message) {
  if (!message["role"].is("tool") && !message["role"].is("function")) return {};
  return {
      {message["tool_call_id"].text(), message["name"].string(), message["content"], message["status"].is("error")}};
}

}  // namespace

const Format openai_responses{
    .name = "openai-responses",
    .dialect = Dialect::openai,
    .shape = "a list `output`",
    .recognises = [](const Json& response) { return response["output"].is_array(); },
    .read = read_responses,
    .results = responses_results,
    .tools = responses_tools,
    .output =
        [](const Definition& d) {
          return Json::object({{"type", "json_schema"}, {"name", d.name}, {"strict", d.strict}, {"schema", d.schema}});
        },
    .as_response = [](const Json& item) { return Json::object({{"output", Json::array({item})}}); },
    .results_in = responses_results_in};

const Format openai_chat{
    .name = "openai-chat",
    .dialect = Dialect::openai,
    .shape = "`choices`, each with a `message`",
    .recognises = [](const Json& response) { return response.at("/choices/0/message").is_object(); },
    .read = read_chat,
    .results = chat_results,
    .tools = chat_tools,
    .output =
        [](const Definition& d) {
          return Json::object(
              {{"type", "json_schema"},
               {"json_schema", Json::object({{"name", d.name}, {"strict", d.strict}, {"schema", d.schema}})}});
        },
    .as_response =
        [](const Json& message) {
          return Json::object({{"choices", Json::array({Json::object({{"message", message}})})}});
        },
    .results_in = chat_results_in};

}  // namespace opledger
