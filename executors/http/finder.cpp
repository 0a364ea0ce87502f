#include <set>

#include "base/background.hpp"
#include "base/text.hpp"
#include "http/endpoint.hpp"
#include "http/executors.hpp"
#include "json/text.hpp"
#include "paging.hpp"
#include "tool/keys.hpp"

namespace opledger {
namespace {

constexpr std::size_t pages_max = 100'000;

[[noreturn]] void incomplete(const std::string& cause) { throw Error(Code::bad_request, cause); }

// `<url>; rel="next"`, where a URL may hold commas and `rel` may list several words.
std::optional<std::string_view> next_link(std::string_view header) {
  for (const auto link : split(header, '<')) {
    const auto close = link.find('>');
    if (close == std::string_view::npos) continue;
    for (const auto parameter : split(link.substr(close + 1), ';')) {
      const std::string text = lowercase(trimmed(parameter));
      if (text.starts_with("rel") && contains(text, "next")) return link.substr(0, close);
    }
  }
  return std::nullopt;
}

std::optional<std::string> linked_page(const Exchange& exchange) {
  const std::string header = exchange.reply.header("link").value_or("");
  const auto link = next_link(header);
  if (!link) return std::nullopt;
  // The request carries credentials, so it may not follow a link to another server.
  auto url = resolve_in_origin(exchange.url, *link);
  if (!url) incomplete("The link to the next page leads to another server.");
  return url;
}

class HttpFinder final : public Executor {
 public:
  HttpFinder(const StepDeclaration& declaration, const Surroundings& surroundings)
      : endpoint_(declaration.step["http"], surroundings),
        reader_(declaration.step, OutcomeReader(declaration.outcome), declaration.purpose == Purpose::listing) {
    const Field& step = declaration.step;
    step.allow_only(config_keys::http_finder);
    if (reader_.has_items()) paging_ = Paging(step);
  }

  Task<Findings> find(Job job) override {
    Findings findings;
    std::set<std::string> visited;
    Secrets secrets;
    std::optional<std::string> url;
    const Endpoint::Adjust turn_page = [&](HttpRequest& request) { request.url = url.value_or(request.url); };
    try {
      do {
        const Exchange exchange = co_await endpoint_.call(job, turn_page);
        if (!visited.insert(exchange.url).second || visited.size() > pages_max)
          incomplete("The pages do not come to an end.");
        findings.retry_after = exchange.reply.is_oversized ? oversized_pause : exchange.reply.retry_after();
        secrets = exchange.secrets;
        const auto read = [&] { return read_page(exchange, visited.size() == 1, job.bindings, findings); };
        url = co_await compute_by_size(endpoint_.loop(), exchange.reply.body.size(), read);
      } while (url);
    } catch (const Error& error) {
      co_return Findings{.error = excerpt(secrets.struck_out(error.what()), 1000), .retry_after = findings.retry_after};
    }
    co_return findings;
  }

 private:
  std::optional<std::string> read_page(const Exchange& exchange, bool is_first, const Bindings& bindings,
                                       Findings& findings) const {
    const HttpReply& reply = exchange.reply;
    if (!reply.error.empty()) incomplete(reply.error);
    const Json body = try_parse_json(reply.body).value_or(Json());
    // 202 and 206 say that the answer is not ready, or not whole.
    const bool is_whole = reply.is_success() && reply.status != 202 && reply.status != 206;
    const std::string trouble = is_whole ? "" : concat("The provider answered ", reply.status, ".");
    if (!reader_.is_to_be_read({reply, body, body, trouble, is_first}, bindings)) return std::nullopt;

    const std::size_t known = findings.found.size();
    reader_.collect(body, bindings, findings);
    for (std::size_t i = known; i < findings.found.size(); ++i) exchange.secrets.strike_out(findings.found[i].verdict);
    if (!reader_.has_items()) return std::nullopt;
    if (paging_.follows_links()) return linked_page(exchange);
    const auto cursor = paging_.next_cursor(body, *reader_.items_in(body));
    return cursor ? std::optional(with_parameter(exchange.url, paging_.parameter(), *cursor)) : std::nullopt;
  }

  Endpoint endpoint_;
  ItemReader reader_;

  Paging paging_;
};

}  // namespace

std::shared_ptr<Executor> make_http_finder(const StepDeclaration& declaration, const Surroundings& surroundings) {
  return std::make_shared<HttpFinder>(declaration, surroundings);
}

}  // namespace opledger
