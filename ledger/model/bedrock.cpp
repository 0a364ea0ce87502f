#include "model/formats.hpp"

namespace opledger {
namespace {

ModelResponse read(const Json& response) {
  const Json& message = response["output"]["message"];
  ModelResponse read{.items = {message}};
  classify_end(read, response["stopReason"].string(), {"end_turn", "tool_use", "stop_sequence"},
               {"guardrail_intervened", "content_filtered"});
  for (const auto& block : message["content"].items()) {
    read.text += block["text"].string();
    const Json& use = block["toolUse"];
    if (use.is_object() && !use["type"].is("server_tool_use"))
      read.calls.push_back({use["toolUseId"].text(), use["name"].string(), use["input"], false, use});
  }
  return read;
}

// Not every model takes `status`, so it is sent only for an error, which the content states as well.
Json::Array results(const std::vector<ToolResult>& results) {
  Json blocks = Json::array();
  for (const auto& [call, answer, is_error] : results) {
    Json result = Json::object({{"toolUseId", call->id}, {"content", Json::array({Json::object({{"json", answer}})})}});
    if (is_error) result.add("status", "error");
    blocks.push(Json::object({{"toolResult", result}}));
  }
  return {Json::object({{"role", "user"}, {"content", blocks}})};
}

Json tools(const std::vector<Definition>& definitions) {
  Json tools = Json::array();
  for (const auto& definition : definitions) {
    Json spec = Json::object({{"name", plain_name(definition.name)}});
    spec.add("description", definition.description);
    spec.add("inputSchema", Json::object({{"json", definition.schema}}));
    // Some models refuse the key itself.
    if (definition.strict) spec.add("strict", true);
    tools.push(Json::object({{"toolSpec", spec}}));
  }
  return tools;
}

Json output(const Definition& definition) {
  const Json schema = Json::object({{"name", definition.name}, {"schema", definition.schema.dump()}});
  return Json::object({{"type", "json_schema"}, {"structure", Json::object({{"jsonSchema", schema}})}});
}

std::vector<RecordedResult> results_in(const Json& message) {
  std::vector<RecordedResult> found;
  for (const auto& block : message["content"].items()) {
    if (const Json& result = block["toolResult"]; result.is_object())
      found.push_back({result["toolUseId"].text(), "", result["content"], result["status"].is("error")});
  }
  return found;
}

}  // namespace

const Format bedrock{
    .name = "bedrock",
    .dialect = Dialect::anthropic,
    .shape = "an `output.message` and a `stopReason`",
    .recognises = [](const Json& response) { return response["output"]["message"].is_object(); },
    .read = read,
    .results = results,
    .tools = tools,
    .output = output,
    .as_response = [](const Json& message) { return Json::object({{"output", Json::object({{"message", message}})}}); },
    .results_in = results_in};

}  // namespace opledger
