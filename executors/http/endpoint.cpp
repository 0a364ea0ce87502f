#include "http/endpoint.hpp"

#include "base/text.hpp"

namespace opledger {
namespace {

// Shorter values, such as a region's name, would be struck out of innocent text.
constexpr std::size_t secret_bytes_min = 8;

void strike_out(std::string& text, const std::string& secret) {
  constexpr std::string_view mark = "[secret]";
  for (auto at = text.find(secret); at != std::string::npos; at = text.find(secret, at + mark.size()))
    text.replace(at, secret.size(), mark);
}

void strike_out(Json& value, const std::string& secret) {
  if (value.is_string() && contains(value.string(), secret)) {
    std::string text = value.string();
    strike_out(text, secret);
    value = excerpt(text, text.size());
  } else if (value.is_array()) {
    for (auto& item : value.edit_items()) strike_out(item, secret);
  } else if (value.is_object()) {
    for (auto& member : value.edit_members()) strike_out(member.second, secret);
  }
}

}  // namespace

void Exchange::redact(Verdict& verdict) const {
  for (const auto& secret : secrets) {
    if (secret.size() < secret_bytes_min) continue;
    strike_out(verdict.message, secret);
    strike_out(verdict.result, secret);
  }
  verdict.message = excerpt(verdict.message, 1000);
}

Endpoint::Endpoint(const Field& http, const Surroundings& surroundings)
    : surroundings_(surroundings), request_(http, surroundings.folder) {
  if (http["auth"]) credentials_.emplace(http["auth"], surroundings);
  for (auto& name : references_in(http)) {
    if (Reference reference{std::move(name)}; reference.is_secret() && !contains(request_.origin(), reference.name)) {
      secret_references_.push_back(std::move(reference));
    }
  }
}

Task<Exchange> Endpoint::call(const Job& job, Adjust adjust) {
  Exchange exchange;
  HttpRequest request;
  Credentials::Grant grant;
  try {
    request = request_.render(job.bindings);
    request.deadline = job.deadline;
    if (adjust) adjust(request);
    for (const auto& reference : secret_references_) exchange.secrets.push_back(reference.resolve(job.bindings).text());
    if (credentials_) {
      grant = co_await credentials_->grant(job.bindings, request);
      request.headers.emplace_back("Authorization", grant.header);
    }
  } catch (const Error& error) {
    exchange.reply.error = error.what();
    co_return exchange;
  }
  if (const auto authorization = find_header(request.headers, "authorization")) {
    exchange.secrets.push_back(authorization->substr(authorization->rfind(' ') + 1));
  }
  exchange.url = request.url;
  exchange.reply = co_await surroundings_.http.send(std::move(request));
  if (credentials_ && exchange.reply.status == 401) {
    credentials_->forget(grant.header);
    exchange.credential_was_stale = grant.was_cached;
  }
  co_return exchange;
}

}  // namespace opledger
