#include "mcp/step.hpp"

#include <set>

#include "base/text.hpp"
#include "json/text.hpp"
#include "paging.hpp"

namespace opledger::mcp {
namespace {

bool finds(Purpose purpose) { return purpose == Purpose::lookup || purpose == Purpose::listing; }

Json value_of(const Json& result) {
  if (!result["structuredContent"].is_null()) return result["structuredContent"];
  const Json& text = result.at("/content/0/text");
  return try_parse_json(text.string()).value_or(Json::object({{"text", text}}));
}

bool is_error(const Reply& reply) { return !reply.has_result() || reply.result["isError"].is_true(); }

std::string trouble_with(const Reply& reply) {
  if (reply.needs_input()) return "The MCP server asked for input, and there is nobody to ask.";
  return excerpt((reply.has_result() ? reply.result.at("/content/0/text") : reply.error["message"]).text(), 1000);
}

// Not invalid_params: servers also give that for a result that breaks their own schema, after the tool has run.
bool did_not_run(const Reply& reply) {
  return reply.needs_input() || reply.is(Fault::unreadable) || reply.is(Fault::invalid_request) ||
         reply.is(Fault::unknown_method) || reply.is(Fault::header_mismatch) || reply.is(Fault::missing_capability) ||
         reply.is(Fault::unsupported_version) || reply.is(Fault::needs_url_visit);
}

class Step final : public Executor {
 public:
  Step(const StepDeclaration& declaration, Loop& loop, std::shared_ptr<Connection> server)
      : purpose_(declaration.purpose), call_(declaration), loop_(loop), server_(std::move(server)) {
    if (!finds(purpose_)) return;
    items_.emplace(declaration.step, OutcomeReader(declaration.outcome), purpose_ == Purpose::listing);
    paging_ = Paging(declaration.step);
    if (paging_.follows_links()) declaration.step["pages"].refuse("cannot be link_header for an MCP tool.");
  }

  // Cancelling a write would prove nothing, and could cost its outcome.
  [[nodiscard]] bool may_overrun() const override { return purpose_ == Purpose::send; }

  Task<Verdict> run(Job job) override {
    try {
      const Reply reply = co_await server_->request(request_for(job));
      co_return call_.read(reply, job.bindings);
    } catch (const Error& error) {
      co_return Verdict::retry_later(error.what());
    }
  }

  Task<Findings> find(Job job) override {
    Findings findings;
    std::set<std::string> cursors;
    try {
      for (std::optional<std::string> cursor = ""; cursor;) {
        Request request = request_for(job);
        if (!cursor->empty()) request.params.find("arguments")->set(paging_.parameter(), *cursor);
        if (!cursors.insert(*cursor).second) throw Error(Code::bad_request, "The pages do not come to an end.");
        const Reply reply = co_await server_->request(std::move(request));
        if (is_error(reply) || reply.needs_input())
          co_return Findings{.error = "The lookup failed: " + trouble_with(reply)};
        const Json value = value_of(reply.result);
        items_->collect(value, job.bindings, findings);
        cursor = items_->has_items() ? paging_.next_cursor(value, *items_->items_in(value)) : std::nullopt;
      }
    } catch (const Error& error) {
      co_return Findings{.error = error.what()};
    }
    co_return findings;
  }

 private:
  [[nodiscard]] Request request_for(const Job& job) const {
    Request request = call_.request(job.bindings);
    request.send_by = job.deadline;
    if (!may_overrun()) request.is_wanted = [this, deadline = job.deadline] { return loop_.now().steady < deadline; };
    return request;
  }

  Purpose purpose_;
  ToolCall call_;
  std::optional<ItemReader> items_;
  Paging paging_;
  Loop& loop_;
  std::shared_ptr<Connection> server_;
};

}  // namespace

ToolCall::ToolCall(const StepDeclaration& declaration)
    : purpose_(declaration.purpose),
      tool_(declaration.step["mcp"].required("tool").text()),
      outcome_(declaration.outcome),
      rules_(declaration.step["rules"]) {
  const Field& step = declaration.step;
  finds(purpose_)
      ? step.allow_only({"mcp", "items", "items_optional", "match", "pages", "created_at", "terms", "amount"})
      : step.allow_only({"mcp", "rules"});
  step["mcp"].allow_only({"server", "tool", "arguments"});
  (void)step["mcp"]["arguments"].entries();
  if (step["mcp"]["arguments"]) arguments_.emplace(step["mcp"]["arguments"]);
  // Any answer that is not an error would otherwise count as the effect.
  if (finds(purpose_)) (void)step.required("items");
}

Request ToolCall::request(const Bindings& bindings) const {
  const bool is_the_call = purpose_ == Purpose::send || purpose_ == Purpose::read;
  Request request{"tools/call", Json::object({{"name", tool_}})};
  request.params.set("arguments", arguments_    ? arguments_->value(bindings)
                                  : is_the_call ? bindings.arguments
                                                : Json::object());
  if (purpose_ == Purpose::send) {
    set_meta(request.params, "dev.opledger/key", bindings.key);
    set_meta(request.params, "dev.opledger/operation_id", bindings.operation_id);
  }
  return request;
}

Verdict ToolCall::read(const Reply& reply, const Bindings& bindings) const {
  if (reply.fate == Reply::Fate::turned_away) return Verdict::retry_later(trouble_with(reply));
  if (reply.fate == Reply::Fate::lost) return Verdict::unknown(trouble_with(reply));
  const Json whole = reply.has_result() ? reply.result : Json::object({{"error", reply.error}});
  const Json value = value_of(whole);
  if (auto ruled = rules_.apply({}, whole, outcome_.read(outcome_.unwrap(value), bindings), bindings)) {
    if (ruled->message.empty() && is_error(reply)) ruled->message = trouble_with(reply);
    return *ruled;
  }
  if (did_not_run(reply) && purpose_ != Purpose::poll) return Verdict::failed(trouble_with(reply));
  if (!is_error(reply) && !reply.needs_input()) return outcome_.read(outcome_.unwrap(value), bindings);
  return {.message = trouble_with(reply), .answered = true};
}

std::shared_ptr<Executor> make_step(const StepDeclaration& declaration, Loop& loop,
                                    std::shared_ptr<Connection> server) {
  return std::make_shared<Step>(declaration, loop, std::move(server));
}

}  // namespace opledger::mcp
