#include "rehearsal/recording.hpp"

#include <deque>

#include "json/text.hpp"
#include "tool/executor.hpp"

namespace opledger::rehearsal {
namespace {

using Ending = RecordedCall::Ending;

constexpr Duration between_calls = 1s;

std::string text_of(const Json& content) {
  std::string text;
  for (const auto& part : content.items()) {
    const Json& value = part["text"].is_string() ? part["text"] : part["json"];
    if (value.is_null()) return content.text();
    text += value.text();
  }
  return content.is_array() ? text : content.text();
}

void take_result(const Reading& reading, RecordedCall& call, const RecordedResult& result) {
  const std::string text = text_of(result.content);
  const bool is_error =
      result.is_error || (text.starts_with('{') && carries_error(try_parse_json(text).value_or(Json())));
  call.ending = reading.refusals && reading.refusals->found_in(text) ? Ending::refused
                : is_error                                           ? Ending::error
                                                                     : Ending::succeeded;
  call.text = excerpt(text, result_bytes_kept);
}

std::vector<ModelCall> calls_in(const Format& format, const Json& message) {
  return format.read(format.as_response(message)).calls;
}

void check_format(const Format& format, const Json::Array& messages, const std::string& place) {
  for (const Format* other : all_formats()) {
    const auto has_calls = [&](const Json& message) { return !calls_in(*other, message).empty(); };
    if (other != &format && std::any_of(messages.begin(), messages.end(), has_calls))
      throw Error(Code::bad_request,
                  concat(place, ": its calls are in the format ", other->name, ", not ", format.name, '.'));
  }
}

Json arguments_of(const ModelCall& call) {
  if (call.is_free_text) return Json::object({{"input", call.arguments}});
  return call.arguments.is_string() ? try_parse_json(call.arguments.string()).value_or(call.arguments) : call.arguments;
}

}  // namespace

Conversation read_conversation(const Reading& reading, const Json::Array& messages, const std::string& place) {
  Conversation calls;
  // Models reuse ids, and some APIs have none, so a result is for the latest message that has such a call.
  std::map<std::string, std::deque<std::size_t>> unanswered;
  const auto key_of = [](const auto& each) { return each.id.empty() ? ' ' + each.name : each.id; };
  int turn = 0;
  for (const Json& message : messages) {
    const std::string its_place = concat(place, ", message ", &message - messages.data() + 1);
    const bool is_item = reading.format == &openai_responses && message["type"].is_string();
    if (!message["role"].is_string() && !message["parts"].is_array() && !is_item) {
      check_format(*reading.format, messages, place);
      throw Error(Code::bad_request, concat(its_place, ": ", excerpt(message.dump(), 60), " is not a message."));
    }
    const auto results = reading.format->results_in(message);
    if (reading.request_per_turn && results.empty() && message["role"].is("user")) ++turn;
    for (const auto& result : results) {
      auto& waiting = unanswered[key_of(result)].empty() ? unanswered[' ' + result.name] : unanswered[key_of(result)];
      if (waiting.empty()) continue;
      take_result(reading, calls[waiting.front()], result);
      waiting.pop_front();
    }
    const auto made = calls_in(*reading.format, message);
    for (const auto& call : made) unanswered.erase(key_of(call));
    for (const auto& call : made) {
      if (call.name.empty()) throw Error(Code::bad_request, its_place + ": a call has no tool's name.");
      unanswered[key_of(call)].push_back(calls.size());
      calls.push_back({.place = its_place,
                       .tool = call.name,
                       .arguments = arguments_of(call),
                       .context = {.actor = "user", .request = concat("turn ", turn)},
                       .at = between_calls * std::ssize(calls),
                       .text = "No result was recorded."});
    }
  }
  if (calls.empty()) check_format(*reading.format, messages, place);
  return calls;
}

}  // namespace opledger::rehearsal
