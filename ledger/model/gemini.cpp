#include "base/text.hpp"
#include "model/formats.hpp"

namespace opledger {
namespace {

// The Python SDK dumps its fields in snake case.
const Json& either(const Json& object, std::string_view camel, std::string_view snake) {
  return object[camel].is_null() ? object[snake] : object[camel];
}

const Json& block_reason(const Json& response) {
  return either(either(response, "promptFeedback", "prompt_feedback"), "blockReason", "block_reason");
}

ModelResponse read(const Json& response) {
  const Json& candidate = response.at("/candidates/0");
  ModelResponse read;
  if (candidate["content"].is_object()) read.items.push_back(candidate["content"]);
  classify_end(
      read, either(candidate, "finishReason", "finish_reason").string(), {"STOP"},
      {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT"});
  if (const std::string& blocked = block_reason(response).string(); !blocked.empty())
    classify_end(read, blocked, {}, {blocked});
  for (const auto& part : candidate["content"]["parts"].items()) {
    if (!part["thought"].is_true()) read.text += part["text"].string();
    const Json& call = either(part, "functionCall", "function_call");
    if (!call.is_object()) continue;
    if (either(call, "willContinue", "will_continue").is_true()) classify_end(read, "willContinue", {}, {});
    read.calls.push_back({call["id"].text(), call["name"].string(), call["args"], false, call});
  }
  return read;
}

Json::Array results(const std::vector<ToolResult>& results) {
  Json parts = Json::array();
  for (const auto& [call, answer, is_error] : results) {
    Json reply = Json::object({{"name", call->name}});
    reply.add("id", call->id);
    reply.add("response", Json::object({{is_error ? "error" : "output", answer}}));
    parts.push(Json::object({{"functionResponse", reply}}));
  }
  return {Json::object({{"role", "user"}, {"parts", parts}})};
}

Json tools(const std::vector<Definition>& definitions) {
  Json declarations = Json::array();
  for (const auto& definition : definitions) {
    Json declaration = Json::object({{"name", definition.name}});
    declaration.add("description", definition.description);
    declaration.add("parametersJsonSchema", definition.schema);
    declarations.push(std::move(declaration));
  }
  return definitions.empty() ? Json::array() : Json::array({Json::object({{"functionDeclarations", declarations}})});
}

std::vector<RecordedResult> results_in(const Json& message) {
  std::vector<RecordedResult> found;
  for (const auto& part : message["parts"].items()) {
    const Json& reply = either(part, "functionResponse", "function_response");
    if (!reply.is_object()) continue;
    const Json& response = reply["response"];
    const bool is_wrapped =
        response.members().size() == 1 && contains({"output", "result", "error"}, response.members()[0].first);
    found.push_back({reply["id"].text(), reply["name"].string(), is_wrapped ? response.members()[0].second : response,
                     is_wrapped && !response["error"].is_null()});
  }
  return found;
}

}  // namespace

const Format gemini{
    .name = "gemini",
    .dialect = Dialect::plain,
    .shape = "a list `candidates`",
    .recognises =
        [](const Json& response) { return response["candidates"].is_array() || block_reason(response).is_string(); },
    .read = read,
    .results = results,
    .tools = tools,
    .output =
        [](const Definition& d) {
          return Json::object({{"responseMimeType", "application/json"}, {"responseJsonSchema", d.schema}});
        },
    .as_response =
        [](const Json& message) {
          return Json::object({{"candidates", Json::array({Json::object({{"content", message}})})}});
        },
    .results_in = results_in};

}  // namespace opledger
