#include <algorithm>

#include "base/text.hpp"
#include "http/endpoint.hpp"
#include "http/executors.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

using Kind = Verdict::Kind;

constexpr Duration retry_after_max = 24h;

// These say that the request was turned away before anything was done.
bool is_refusal(int status) {
  return (status >= 400 && status <= 405) || status == 410 || status == 413 || status == 415 || status == 422;
}

Duration retry_after(const HttpReply& reply) {
  const std::string text = reply.header("retry-after").value_or("");
  const auto span = parse_duration(text + "s");
  return std::clamp(span ? *span : parse_http_date(text).value_or(0ms) - wall_clock(), 0ms, retry_after_max);
}

std::string summary_of(const HttpReply& reply) {
  return concat("The provider answered ", reply.status, reply.body.empty() ? "." : ": " + excerpt(reply.body, 8000));
}

class HttpSender final : public Executor {
 public:
  HttpSender(const StepDeclaration& declaration, const Surroundings& surroundings)
      : purpose_(declaration.purpose),
        can_follow_(declaration.can_follow),
        endpoint_(declaration.step["http"], surroundings),
        rules_(declaration.step["rules"]),
        outcome_(declaration.outcome),
        absent_(declaration.step["absent"].texts()),
        has_method_(declaration.step["http"]["method"]) {
    declaration.step.allow_only({"http", "rules", "absent"});
    if (!absent_.empty() && purpose_ != Purpose::read)
      declaration.step["absent"].refuse("applies only to a tool that is read_only.");
  }

  void check(const Bindings& bindings) const override { (void)endpoint_.request().render(bindings); }

  Task<Verdict> run(Job job) override {
    Endpoint::Adjust adjust;
    if ((purpose_ == Purpose::authorize || purpose_ == Purpose::notify) && !endpoint_.request().has_body()) {
      adjust = [&](HttpRequest& request) {
        if (!has_method_) request.method = "POST";
        if (request.method == "GET") return;
        request.body = payload_for(purpose_, job.bindings).dump();
        request.headers.emplace_back("Content-Type", "application/json");
      };
    }
    const Exchange exchange = co_await endpoint_.call(job, std::move(adjust));
    Verdict verdict;
    try {
      verdict = judge(exchange, job.bindings);
    } catch (const Error& error) {
      verdict = Verdict::unknown(error.what());
    }
    verdict.http_status = exchange.reply.error.empty() ? exchange.reply.status : 0;
    if (verdict.kind == Kind::retry_later || verdict.kind == Kind::unknown)
      verdict.retry_after = retry_after(exchange.reply);
    exchange.redact(verdict);
    co_return verdict;
  }

 private:
  [[nodiscard]] Verdict judge(const Exchange& exchange, const Bindings& bindings) const {
    const HttpReply& reply = exchange.reply;
    if (!reply.error.empty())
      return reply.may_have_left ? Verdict::unknown(reply.error) : Verdict::retry_later(reply.error);
    if (exchange.credential_was_stale)
      return Verdict::retry_later("The provider no longer accepts the credential, so a new one will be fetched.");
    const auto parsed = try_parse_json(reply.body);
    const Json body = parsed ? *parsed : reply.body.empty() ? Json() : Json(excerpt(reply.body, 64 << 10));
    Verdict object = outcome_.read(outcome_.unwrap(body), bindings);
    if (auto ruled = rules_.apply(reply, body, object, bindings)) {
      if (ruled->message.empty() && ruled->kind != Kind::succeeded) ruled->message = summary_of(reply);
      return *ruled;
    }
    if (contains(absent_, std::to_string(reply.status))) return {.kind = Kind::succeeded, .absent = true};
    if (reply.is_success()) return judge_success(reply, body, std::move(object));
    if (reply.status == 429) return Verdict::retry_later(summary_of(reply));
    // A poll that is turned away says nothing about the object.
    return is_refusal(reply.status) && purpose_ != Purpose::poll ? Verdict::failed(summary_of(reply))
                                                                 : Verdict::unknown(summary_of(reply));
  }

  [[nodiscard]] Verdict judge_success(const HttpReply& reply, const Json& body, Verdict verdict) const {
    if (purpose_ == Purpose::read && body.is_string() && contains(reply.header("content-type").value_or(""), "json") &&
        !try_parse_json(reply.body)) {
      return Verdict::unknown("The reply is not the JSON that it says it is.");
    }
    if (reply.status != 202 || outcome_.has_states() || !can_follow_) return verdict;
    return Verdict::pending(std::move(verdict.outcome_id), std::move(verdict.result));
  }

  Purpose purpose_;
  bool can_follow_;
  Endpoint endpoint_;
  ReplyRules rules_;
  OutcomeReader outcome_;
  std::vector<std::string> absent_;
  bool has_method_;
};

}  // namespace

std::shared_ptr<Executor> make_http_sender(const StepDeclaration& declaration, const Surroundings& surroundings) {
  return std::make_shared<HttpSender>(declaration, surroundings);
}

Json payload_for(Purpose purpose, const Bindings& bindings) {
  if (purpose == Purpose::notify) return bindings.arguments;
  const Json job = describe_job("", bindings, {});
  return Json::object({{"tool", bindings.tool}, {"arguments", bindings.arguments}, {"context", job["context"]}});
}

}  // namespace opledger
