#include "model/turn.hpp"

#include "base/background.hpp"
#include "base/crypto.hpp"
#include "engine/engine.hpp"
#include "json/text.hpp"
#include "model/strict.hpp"
#include "rules/answers.hpp"
#include "rules/arguments.hpp"

namespace opledger {
namespace {

// Past these the API refuses the whole request.
constexpr std::size_t anthropic_strict_tools_max = 20, anthropic_unions_max = 16;
constexpr std::size_t tool_name_bytes_max = 128;

std::shared_ptr<const Tool> tool_called(const Engine& engine, const std::string& name, const std::string& tenant) {
  if (auto tool = engine.catalog().find(name, tenant)) return tool;
  if (name.size() > 2 * tool_name_bytes_max) return nullptr;
  const std::string plain = plain_name(name);
  for (const auto& tool : engine.catalog().tools(std::vector{tenant})) {
    if (plain_name(tool->name) == plain) return tool;
  }
  return nullptr;
}

// A custom tool's input is free text. It fills a tool's one parameter, unless it is that tool's arguments as JSON.
Json arguments_of(const ModelCall& call, const Tool* tool) {
  if (!call.is_free_text || tool == nullptr || call.arguments.string().size() > arguments_bytes_max)
    return call.arguments;
  const auto names = tool->parameters.property_names();
  if (names.size() != 1 || try_parse_json(call.arguments.string()).value_or(Json()).find(names[0]) != nullptr)
    return call.arguments;
  return Json::object({{names[0], call.arguments}});
}

std::string meaning_of(const ModelCall& call) {
  if (call.arguments.size_in_bytes() > 2 * arguments_bytes_max)
    return sha256_hex({call.name, " ", call.arguments.dump()});
  const Json arguments = call.arguments.is_string() ? try_parse_json(call.arguments.string()).value_or(call.arguments)
                                                    : packed(call.arguments);
  return sha256_hex({call.name, " ", canonical_form(arguments)});
}

struct Turn {
  ModelResponse response;
  std::set<std::string> ambiguous_ids;
  std::string digest;  // The same when it is posted again. Empty for a lone call with no id of any kind.
};

Turn read_turn(const Format& format, const Json& response) {
  // From a copy, so that what is unpacked for reading is not kept while the calls run.
  const Json given = packed(response);
  Turn turn{read_response(format, given)};
  if (turn.response.items.size() > items_per_turn_max)
    throw Error(Code::too_large, concat("A turn may hold at most ", items_per_turn_max, " items."));
  for (auto& item : turn.response.items) item = packed(std::move(item));
  if (turn.response.calls.size() > calls_per_turn_max)
    throw Error(Code::too_large, concat("A turn may hold at most ", calls_per_turn_max, " calls."));
  if (turn.response.end != ModelResponse::End::complete) turn.response.calls.clear();
  const std::string id = concat(given["id"].text(), given["responseId"].text(), given["response_id"].text());
  const auto& calls = turn.response.calls;
  if (id.empty() && calls.size() == 1 && calls[0].id.empty()) return turn;
  turn.digest = sha256_hex({id});
  std::map<std::string, std::string> meanings;
  for (const auto& call : turn.response.calls) {
    const std::string meaning = meaning_of(call);
    if (meanings.emplace(call.id, meaning).first->second != meaning && !call.id.empty())
      turn.ambiguous_ids.insert(call.id);
    turn.digest = sha256_hex({turn.digest, meaning, call.id});
  }
  return turn;
}

Task<Reply> answer_call(Engine& engine, std::shared_ptr<const Caller> caller, Call call, CallInTurn in_turn,
                        bool is_ambiguous) {
  Reply reply;
  if (is_ambiguous) {
    reply.answer = refusal(Code::call_id_conflict, "Two different calls in one response have this id.");
    in_turn.is_in_line.set();
    co_await engine.record_refusal(*caller, call, reply.answer);
  } else {
    reply = co_await engine.call(*caller, std::move(call), &in_turn);
    in_turn.is_in_line.set();
  }
  co_return reply;
}

Json define(const std::vector<std::shared_ptr<const Tool>>& tools, const Format& format) {
  std::vector<Definition> definitions;
  std::vector<std::string> warnings;
  std::size_t strict_tools = 0;
  std::size_t unions = 0;
  for (const auto& tool : tools) {
    const std::string& name = tool->name;
    StrictSchema strict = make_strict(exported_parameters(*tool), tool->strict ? format.dialect : Dialect::plain,
                                      child_pointer("/tools", name) + "/parameters");
    if (strict.is_strict && format.dialect == Dialect::anthropic &&
        (strict_tools == anthropic_strict_tools_max || unions + strict.unions > anthropic_unions_max)) {
      strict = {
          .schema = exported_parameters(*tool),
          .is_strict = false,
          .notes = {
              name +
              " is not strict, since one request has room for only so many strict tools and nullable properties."}};
    }
    strict_tools += strict.is_strict ? 1 : 0;
    unions += strict.is_strict ? strict.unions : 0;
    if (!strict.is_strict) warnings.insert(warnings.end(), strict.notes.begin(), strict.notes.end());
    definitions.push_back({name, tool->description, std::move(strict.schema), strict.is_strict});
  }
  Json exported = Json::object({{"tools", format.tools(definitions)}});
  if (!warnings.empty()) exported.add("warnings", Json::strings(warnings));
  return packed(std::move(exported));
}

}  // namespace

Task<Json> run_turn(Engine& engine, const Caller& caller, TurnRequest request) {
  const Format& format = format_named(request.format);
  const auto read = [&] { return read_turn(format, request.response); };
  Turn given = co_await compute_by_size(engine.loop(), request.response.size_in_bytes(), read);
  ModelResponse& response = given.response;
  const auto& ambiguous = given.ambiguous_ids;
  request.context.tenant = caller.tenant_for(request.context);

  const bool is_complete = response.end == ModelResponse::End::complete;
  const bool is_refusal = response.end == ModelResponse::End::refusal;
  const std::string_view status = is_refusal               ? "refusal"
                                  : !is_complete           ? "incomplete"
                                  : response.calls.empty() ? "no_calls"
                                                           : "ok";

  // A turn has no place for a task, so workers that poll run its tools.
  const auto bystander = std::make_shared<Caller>(caller);
  bystander->runs_tasks = false;
  const auto progress =
      std::make_shared<TurnProgress>(TurnProgress{engine.loop().random_hex(), engine.loop().now().steady});
  std::vector<std::pair<const ModelCall*, Future<Reply>>> running;
  Json unhandled = Json::array();
  for (const auto& item : response.calls) {
    // Other callers get their turns between these.
    if (&item != response.calls.data()) co_await engine.loop().yield();
    const auto tool = tool_called(engine, item.name, request.context.tenant);
    if (!tool && request.skip_unknown) {
      unhandled.push(Json::object({{"call_id", item.id}, {"name", item.name}, {"arguments", item.arguments}}));
      continue;
    }
    Call call{.tool = tool && !contains(tool->formerly, item.name) ? tool->name : item.name,
              .arguments = arguments_of(item, tool.get()),
              .call_id = item.id,
              .context = request.context,
              .wait = request.wait};
    const CallInTurn in_turn{progress,
                             given.digest.empty() ? "" : concat(given.digest, ' ', &item - response.calls.data())};
    running.emplace_back(
        &item, engine.start(answer_call(engine, bystander, std::move(call), in_turn, ambiguous.contains(item.id))));
    co_await in_turn.is_in_line.future();
  }

  Json answers = Json::array();
  std::vector<ToolResult> results;
  std::set<std::string> answered;
  for (auto& entry : running) {
    const Reply reply = co_await entry.second;
    const Status state = reply.answer.status;
    const std::string& id = entry.first->id;
    answers.push(reply.answer.to_json());
    // An unknown outcome is never flagged as an error, which would invite another try.
    const bool is_error = state == Status::refused || state == Status::failed || state == Status::denied;
    if (id.empty() || ambiguous.contains(id) || answered.insert(id).second)
      results.push_back({entry.first, answers.items().back(), is_error});
  }
  const auto write = [&] {
    Json::Array shaped = results.empty() ? Json::Array() : format.results(results);
    response.items.insert(response.items.end(), shaped.begin(), shaped.end());
    Json turn;
    turn.add("status", status);
    turn.add("reason", response.reason);
    turn.add("answers", packed(std::move(answers)));
    turn.add("results", packed(std::move(shaped)));
    turn.add("items", packed(std::move(response.items)));
    if (request.skip_unknown) turn.add("unhandled", packed(std::move(unhandled)));
    return turn;
  };
  co_return co_await compute_by_size(engine.loop(), request.response.size_in_bytes() + answers.size_in_bytes(), write);
}

Task<Json> tool_definitions(const Engine& engine, std::string format, Tenants tenants) {
  const auto tools = engine.catalog().tools(tenants);
  std::size_t bytes = 0;
  for (const auto& tool : tools) bytes += 256 + tool->parameters.source().size_in_bytes();
  const auto work = [&] { return define(tools, format_named(format)); };
  co_return co_await compute_by_size(engine.loop(), bytes, work);
}

}  // namespace opledger
