#pragma once

// The wire formats of the model APIs.

#include <span>
#include <string>
#include <vector>

#include "opledger/call.hpp"

namespace opledger {

struct ModelCall {
  std::string id;
  std::string name;  // With its namespace and a dot in front, if it has one.
  Json arguments;
  bool is_free_text = false;
  Json item;  // As the API gave it.
};

struct ModelResponse {
  enum class End : std::uint8_t { complete, refusal, incomplete };

  End end = End::complete;
  std::string reason;  // The API's own word for a refusal or a cut.
  std::vector<ModelCall> calls;
  Json::Array items;  // What to append to the next request.
  std::string text;   // The final answer.
};

struct ToolResult {
  const ModelCall* call;
  Json answer;
  bool is_error;
};

/// What a tool answered, as a conversation has it.
struct RecordedResult {
  std::string id, name;
  Json content;  // Text, a value, or a list of parts.
  bool is_error = false;
};

struct Definition {
  std::string name;
  std::string description;
  Json schema;
  bool strict = false;
};

/// Which keywords an API's strict mode takes.
enum class Dialect : std::uint8_t { openai, anthropic, plain };

struct Format {
  std::string_view name;
  Dialect dialect;
  std::string_view shape;  // How to recognise one of its responses, for an error message.
  bool (*recognises)(const Json& response);
  ModelResponse (*read)(const Json& response);
  Json::Array (*results)(const std::vector<ToolResult>& results);
  Json (*tools)(const std::vector<Definition>& definitions);
  Json (*output)(const Definition& definition);
  /// These read one message of a conversation. The first gives a response that has only that message.
  Json (*as_response)(const Json& message);
  std::vector<RecordedResult> (*results_in)(const Json& message);
};

extern const Format openai_responses, openai_chat, anthropic, gemini, bedrock;

[[nodiscard]] std::span<const Format* const> all_formats();
/// Throws `bad_request`.
[[nodiscard]] const Format& format_named(std::string_view name);
/// Throws `bad_request` for a response in another format.
[[nodiscard]] ModelResponse read_response(const Format& format, const Json& response);
/// A tool's name for an API that allows only letters, digits, _ and -.
[[nodiscard]] std::string plain_name(std::string_view name);
/// Marks a response by the API's word for why it stopped. A word that is not known to be safe runs nothing.
void classify_end(ModelResponse& response, const std::string& reason, const std::vector<std::string>& complete,
                  const std::vector<std::string>& refused);

}  // namespace opledger
