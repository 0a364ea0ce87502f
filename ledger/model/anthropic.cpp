#include "model/formats.hpp"

namespace opledger {
namespace {

ModelResponse read(const Json& response) {
  ModelResponse read{.items = {Json::object({{"role", "assistant"}, {"content", response["content"]}})}};
  // `input` is an object even when it was cut short, so only the stop reason can tell.
  classify_end(read, response["stop_reason"].string(), {"end_turn", "tool_use", "stop_sequence"}, {"refusal"});
  for (const auto& block : response["content"].items()) {
    if (block["type"].is("text")) read.text += block["text"].string();
    if (block["type"].is("tool_use"))
      read.calls.push_back({block["id"].text(), block["name"].string(), block["input"], false, block});
  }
  return read;
}

Json::Array results(const std::vector<ToolResult>& results) {
  Json blocks = Json::array();
  for (const auto& [call, answer, is_error] : results) {
    Json block = Json::object({{"type", "tool_result"}, {"tool_use_id", call->id}, {"content", answer.dump()}});
    if (is_error) block.add("is_error", true);
    block.add("toolset_name", call->item["toolset_name"]);
    blocks.push(std::move(block));
  }
  return {Json::object({{"role", "user"}, {"content", blocks}})};
}

Json tools(const std::vector<Definition>& definitions) {
  Json tools = Json::array();
  for (const auto& definition : definitions) {
    Json tool = Json::object({{"name", plain_name(definition.name)}});
    tool.add("description", definition.description);
    tool.add("input_schema", definition.schema);
    tool.add("strict", definition.strict);
    tools.push(std::move(tool));
  }
  return tools;
}

std::vector<RecordedResult> results_in(const Json& message) {
  std::vector<RecordedResult> found;
  for (const auto& block : message["content"].items()) {
    if (block["type"].is("tool_result"))
      found.push_back({block["tool_use_id"].text(), "", block["content"], block["is_error"].is_true()});
  }
  return found;
}

}  // namespace

const Format anthropic{
    .name = "anthropic",
    .dialect = Dialect::anthropic,
    .shape = "a list `content` and a `stop_reason`",
    .recognises =
        [](const Json& response) { return response["content"].is_array() && response.find("stop_reason") != nullptr; },
    .read = read,
    .results = results,
    .tools = tools,
    .output = [](const Definition& d) { return Json::object({{"type", "json_schema"}, {"schema", d.schema}}); },
    .as_response = [](const Json& message) { return message; },
    .results_in = results_in};

}  // namespace opledger
