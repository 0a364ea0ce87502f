#include "engine/request.hpp"

#include "json/text.hpp"
#include "rules/arguments.hpp"
#include "rules/sameness.hpp"

namespace opledger {
namespace {

std::string amount_of(const Tool& tool, const Bindings& bindings) {
  if (tool.amount.empty()) return {};
  const auto amount = Decimal::parse(tool.amount.canonical_text(bindings));
  if (!amount || !amount->is_plain())
    throw Error(Code::invalid_arguments, "The amount must be a decimal number of at most 40 digits.");
  return amount->text();
}

std::shared_ptr<const Tool> declared_tool(const Engine& engine, const std::string& name) {
  if (auto tool = engine.find_tool(name)) return tool;
  std::vector<std::string> names;
  names.reserve(engine.tools.size());
  for (const auto& entry : engine.tools) names.push_back(entry.first);
  const std::string hint = names.empty() ? "" : concat(" The nearest is \"", nearest(name, names), "\".");
  throw Error(Code::unknown_tool, concat("There is no tool \"", excerpt(name, 80), "\".", hint));
}

// A caller's own schema is compiled for each call, and even a short pattern can take long.
std::size_t weight_of(const Tool& tool, const Call& call) {
  const Json& schema = call.context.allow[tool.name];
  if (!schema.is_object()) return call.arguments.size_in_bytes();
  const std::string text = schema.dump();
  return contains(text, "\"pattern") ? light_bytes_max : call.arguments.size_in_bytes() + 4 * text.size();
}

// It may run on another thread, so it reads nothing of the engine that changes.
Request read_call(const Engine& engine, const Names& names, std::shared_ptr<const Tool> its_tool, Call call,
                  Effort effort) {
  const Tool& tool = *its_tool;
  // Before the arguments are read, so that a tool that is ruled out gives nothing of its schema away.
  if (!call.context.allow.is_null() && call.context.allow[tool.name].is_null())
    check_allowed(call.context, tool, {}, effort);
  // Packed before and after, so that the tree that reading needs is gone once the call waits.
  Bindings bindings = trial_bindings(
      engine, read_arguments(tool, packed(std::move(call.arguments)), call.repeat_of, effort), call.context);
  check_allowed(call.context, tool, bindings.arguments, effort);

  Request request{.tool = std::move(its_tool),
                  .resource = tool.resource.canonical_text(bindings),
                  .amount = amount_of(tool, bindings),
                  .currency = tool.currency.canonical_text(bindings)};
  if (request.currency.size() > 32 || request.resource.size() > 4096)
    throw Error(Code::invalid_arguments, "The currency or the resource is too long.");
  if (tool.undoes) request.undone_outcome = tool.undoes->outcome_id.canonical_text(bindings);

  call.arguments = std::move(bindings.arguments);
  if (tool.repeat.kind != Repeat::Kind::always) request.intent = intent_of(names, tool, call, tool.nulls());
  call.arguments = packed(std::move(call.arguments));
  request.call = std::move(call);
  return request;
}

// A store may hold a wrapped tool's write under an intent that left its nulls out. Its retries must still find it.
Task<> find_intent_without_nulls(Engine& engine, Request& request) {
  const Names names = engine.names;
  const auto digest = [&] { return intent_of(names, *request.tool, request.call, Nulls::are_absent); };
  const std::string intent = co_await compute_by_size(engine.loop, request.call.arguments.size_in_bytes(), digest);
  if (intent == request.intent) co_return;
  const Record head = co_await engine.store.get(keys::head(intent));
  if (!head) co_return;
  Operation op = decode_operation(head.value);
  op.age.advance(engine.loop.now());
  if (op.status == Status::failed || repeat_is_due(*request.tool, request.call, op, false)) co_return;
  const auto is_its_retry = [&] { return compare(names, *request.tool, op, request.call.arguments).terms.empty(); };
  const bool is_same = co_await compute_by_size(engine.loop, head.value.size(), is_its_retry);
  if (is_same) request.intent = intent;
}

}  // namespace

Bindings trial_bindings(const Engine& engine, Json arguments, const Context& context) {
  return {.arguments = std::move(arguments),
          .context = context,
          .operation_id = "op",
          .key = "key",
          .tenant_values = engine.tenant_values.find(context.tenant)};
}

Task<Request> prepare(Engine& engine, const Caller& caller, const Call& call) {
  check_envelope(call);
  const auto tool = declared_tool(engine, call.tool);
  Request request;
  try {
    if (weight_of(*tool, call) < light_bytes_max) request = read_call(engine, engine.names, tool, call, Effort::light);
  } catch (const Error& error) {
    if (error.code() != Code::too_large) throw;
  }
  if (!request.tool) {
    const Names names = engine.names;
    const auto read = [&] { return read_call(engine, names, tool, call, Effort::full); };
    request = co_await compute_by_size(engine.loop, light_bytes_max, read);
  }

  request.token = caller.token;
  // Models reuse call ids, so one counts only within a request.
  if (!call.context.request.empty()) request.occasion = call.call_id;
  if (request.intent.empty()) {
    request.intent = engine.names.digest({"once", engine.loop.random_hex()});
  } else if (tool->wrapped && contains(request.call.arguments.dump(), ":null")) {
    co_await find_intent_without_nulls(engine, request);
  }
  co_return request;
}

}  // namespace opledger
