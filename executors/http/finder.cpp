#include <set>

#include "base/text.hpp"
#include "http/endpoint.hpp"
#include "http/executors.hpp"
#include "json/text.hpp"

namespace opledger {
namespace {

constexpr std::size_t lookup_matches_max = 1'000, listing_matches_max = 1'000'000, pages_max = 100'000;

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

/// A `pages:` declaration.
class Paging {
 public:
  Paging() = default;
  explicit Paging(const Field& pages) {
    if (!pages.json().is_object()) {
      by_link_ = pages.one_of({"single", "link_header"}) == "link_header";
      return;
    }
    pages.allow_only({"cursor", "more", "after", "param"});
    parameter_ = pages.required("param").text();
    cursor_ = pages["cursor"].json_pointer();
    if (cursor_.empty()) after_ = pages.required("after").json_pointer();
    more_ = cursor_.empty() ? pages.required("more").json_pointer() : pages["more"].json_pointer();
  }

  /// Nothing after the last page. Throws if that cannot be told.
  [[nodiscard]] std::optional<std::string> next_url(const Exchange& exchange, const Json& body,
                                                    const Json& items) const {
    if (by_link_) {
      const std::string header = exchange.reply.header("link").value_or("");
      const auto link = next_link(header);
      if (!link) return std::nullopt;
      // The request carries credentials, so it may not follow a link to another server.
      auto url = resolve_in_origin(exchange.url, *link);
      if (!url) incomplete("The link to the next page leads to another server.");
      return url;
    }
    if (parameter_.empty()) return std::nullopt;
    if (!more_.empty() && !body.at(more_).is_bool())
      incomplete(concat("The reply does not say at ", more_, " whether there are more pages."));
    if (!more_.empty() && !body.at(more_).is_true()) return std::nullopt;
    const std::string cursor = !cursor_.empty()        ? body.at(cursor_).text()
                               : items.items().empty() ? ""
                                                       : items.items().back().at(after_).text();
    if (cursor.empty() && !more_.empty()) incomplete("There are more pages, but no way to ask for the next.");
    return cursor.empty() ? std::nullopt : std::optional(with_parameter(exchange.url, parameter_, cursor));
  }

 private:
  bool by_link_ = false;
  std::string parameter_, cursor_, more_, after_;
};

class HttpFinder final : public Executor {
 public:
  HttpFinder(const StepDeclaration& declaration, const Surroundings& surroundings)
      : is_listing_(declaration.purpose == Purpose::listing),
        endpoint_(declaration.step["http"], surroundings),
        reader_(declaration.step, OutcomeReader(declaration.outcome), is_listing_),
        absent_(declaration.step["absent"].texts()) {
    const Field& step = declaration.step;
    step.allow_only({"http", "items", "items_optional", "match", "pages", "absent", "created_at", "terms", "amount"});
    if (!reader_.has_items()) return;
    if (!step["pages"])
      step["pages"].refuse("is required with `items`. Write `single` only if the provider never pages this list.");
    if (!absent_.empty()) step["absent"].refuse("applies only to a lookup without `items`.");
    paging_ = Paging(step["pages"]);
  }

  Task<Findings> find(Job job) override {
    Findings findings;
    std::set<std::string> visited;
    std::optional<std::string> url;
    const Endpoint::Adjust turn_page = [&](HttpRequest& request) { request.url = url.value_or(request.url); };
    try {
      do {
        const Exchange exchange = co_await endpoint_.call(job, turn_page);
        if (!visited.insert(exchange.url).second || visited.size() > pages_max)
          incomplete("The pages do not come to an end.");
        url = read_page(exchange, job.bindings, findings);
      } while (url);
    } catch (const Error& error) {
      co_return Findings{.error = error.what()};
    }
    co_return findings;
  }

 private:
  std::optional<std::string> read_page(const Exchange& exchange, const Bindings& bindings, Findings& findings) const {
    const HttpReply& reply = exchange.reply;
    if (!reply.error.empty()) incomplete(reply.error);
    if (contains(absent_, std::to_string(reply.status))) return std::nullopt;
    if (!reply.is_success()) incomplete(concat("The provider answered ", reply.status, "."));
    const Json body = try_parse_json(reply.body).value_or(Json());
    const std::size_t known = findings.found.size();
    if (!reader_.collect(body, bindings, findings)) incomplete("The reply does not hold what the declaration expects.");
    if (findings.found.size() > (is_listing_ ? listing_matches_max : lookup_matches_max))
      incomplete("Too many objects match.");
    for (std::size_t i = known; i < findings.found.size(); ++i) {
      if (is_listing_) findings.found[i].verdict.result = nullptr;
      exchange.redact(findings.found[i].verdict);
    }
    return reader_.has_items() ? paging_.next_url(exchange, body, *reader_.items_in(body)) : std::nullopt;
  }

  bool is_listing_;
  Endpoint endpoint_;
  ItemReader reader_;
  std::vector<std::string> absent_;
  Paging paging_;
};

}  // namespace

std::shared_ptr<Executor> make_http_finder(const StepDeclaration& declaration, const Surroundings& surroundings) {
  return std::make_shared<HttpFinder>(declaration, surroundings);
}

}  // namespace opledger
