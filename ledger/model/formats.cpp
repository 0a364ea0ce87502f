#include "model/formats.hpp"

#include <array>

#include "base/text.hpp"

namespace opledger {
namespace {

const std::array<const Format*, 5> formats{&openai_responses, &openai_chat, &anthropic, &gemini, &bedrock};

}  // namespace

std::span<const Format* const> all_formats() { return formats; }

const Format& format_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Format* format : formats) {
    if (format->name == name) return *format;
    names.emplace_back(format->name);
  }
  throw Error(Code::bad_request, concat("format must be one of: ", join(names, ", "), "."));
}

ModelResponse read_response(const Format& format, const Json& response) {
  if (format.recognises(response)) return format.read(response);
  std::string hint;
  for (const Format* other : formats) {
    if (other->recognises(response)) hint = concat(" It looks like ", other->name, ".");
  }
  throw Error(Code::bad_request,
              concat("This is not a whole ", format.name, " response, which has ", format.shape, ".", hint));
}

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const char c : name) plain += c == '.' || c == ':' ? "__" : std::string(1, c);
  return plain;
}

void classify_end(ModelResponse& response, const std::string& reason, const std::vector<std::string>& complete,
                  const std::vector<std::string>& refused) {
  if (contains(complete, reason)) return;
  response.end = contains(refused, reason) ? ModelResponse::End::refusal : ModelResponse::End::incomplete;
  response.reason = reason.empty() ? "The response does not say why it stopped." : reason;
}

}  // namespace opledger
