#include "http/credentials.hpp"

#include "base/text.hpp"
#include "io/child.hpp"
#include "json/text.hpp"
#include "tool/keys.hpp"

namespace opledger {
namespace {

constexpr std::int64_t usual_lifetime_s = 300;

[[noreturn]] void fail(const std::string& cause) {
  throw Error(Code::forbidden, "No credential could be had: " + cause);
}

std::string basic(const Json& user, const Json& password) {
  return "Basic " + base64_encoded(concat(user.text(), ':', password.text()));
}

}  // namespace

Credentials::Credentials(const Field& auth, const Surroundings& surroundings) : surroundings_(surroundings) {
  auth.allow_only(config_keys::auth);
  if (auth.json().members().size() != 1) auth.refuse("must have exactly one of basic, oauth2 and command.");
  kind_ = auth.json().members()[0].first;
  const Field settings = auth.required(kind_);
  if (kind_ == "basic") {
    settings.allow_only(config_keys::basic);
    (void)settings.required("username");
  } else if (kind_ == "oauth2") {
    settings.allow_only(config_keys::oauth2);
    for (const std::string_view name : {"client_id", "client_secret"}) (void)settings.required(name);
    token_url_.emplace(settings.required("token_url"));
  } else if (settings.json().items().empty()) {
    settings.refuse("must be a list: the program and its arguments.");
  }
  for (const auto& name : references_in(settings)) {
    if (!Reference{name}.is_secret() && name != "context.tenant")
      settings.refuse("may refer only to ${env.…}, ${tenant.…} and ${context.tenant}.");
  }
  settings_ = JsonTemplate(settings);
}

Task<Json> Credentials::fetch(const Json& settings, const Bindings& bindings, const HttpRequest& request) {
  if (kind_ == "command") {
    Command command{.words = Field(settings).texts(), .folder = surroundings_.folder, .is_quiet = true};
    const Finished finished = co_await run_command(surroundings_.loop, std::move(command), "",
                                                   request.deadline - surroundings_.loop.now().steady);
    if (finished.status != 0) fail(concat("its command ended with status ", finished.status, "."));
    auto printed = try_parse_json(finished.output);
    co_return printed && printed->is_object() ? *printed : Json::object({{"access_token", trimmed(finished.output)}});
  }
  HttpRequest asking{
      .method = "POST",
      .url = token_url_->render(bindings),
      .body = form_encoded(Json::object({{"grant_type", "client_credentials"}, {"scope", settings["scope"]}})),
      .ca_file = request.ca_file,
      .proxy = request.proxy,
      .deadline = request.deadline};
  asking.headers.emplace_back("Authorization", basic(settings["client_id"], settings["client_secret"]));
  const HttpReply reply = co_await surroundings_.http.send(std::move(asking));
  if (!reply.is_success())
    fail(reply.error.empty() ? concat("the token endpoint answered ", reply.status, ".") : reply.error);
  co_return try_parse_json(reply.body).value_or(Json());
}

Task<Credentials::Grant> Credentials::grant(const Bindings& bindings, const HttpRequest& request) {
  const Json settings = settings_.value(bindings);
  if (kind_ == "basic") co_return Grant{basic(settings["username"], settings["password"])};
  Token& token = tokens_[settings.dump()];
  const Duration now = surroundings_.loop.now().steady;
  if (!token.header.empty() && now < token.expires) co_return Grant{token.header, true};
  if (token.waiting) {
    std::string header = co_await token.waiting->emplace_back().future();
    co_return Grant{std::move(header)};
  }
  token.waiting.emplace();
  std::exception_ptr error;
  try {
    const Json issued = co_await fetch(settings, bindings, request);
    const std::string& text = issued["access_token"].string();
    if (text.empty() || text.find_first_of("\r\n") != std::string::npos) fail("no access_token was given.");
    token.header = "Bearer " + text;
    // Renewed early, so that it does not expire on its way.
    token.expires = now + 900ms * std::min(parse_integer(issued["expires_in"].text()).value_or(usual_lifetime_s),
                                           duration_max / 1s);
  } catch (const Error&) {
    error = std::current_exception();
  }
  const auto waiting = *std::exchange(token.waiting, std::nullopt);
  const std::string header = token.header;
  for (const auto& other : waiting) error ? other.fail(error) : other.set(header);
  if (error) std::rethrow_exception(error);
  co_return Grant{header};
}

void Credentials::forget(const std::string& header) {
  for (auto& entry : tokens_) {
    if (entry.second.header == header) entry.second.header.clear();
  }
}

}  // namespace opledger
