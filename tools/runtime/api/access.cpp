#include "api/access.hpp"

namespace opledger {

Access::Access(const Engine& engine, std::vector<Token> configured)
    : engine_(engine), tokens_(std::move(configured)), are_generated_(tokens_.empty()) {
  if (!are_generated_) return;
  for (const Role role : {Role::caller, Role::worker, Role::auditor, Role::operator_})
    tokens_.push_back({std::string(name_of(role)), generated_token(role), role});
}

std::string Access::generated_token(Role role) const {
  if (!are_generated_) throw Error(Code::wrong_state, "The configuration lists its own tokens, so none is generated.");
  return concat("opl_", name_of(role), '_', engine_.names.digest({"token", name_of(role), "1"}),
                engine_.names.digest({"token", name_of(role), "2"}));
}

std::optional<Token> Access::identify(const ServerRequest& request) const {
  const std::string header = find_header(request.headers, "authorization").value_or("");
  // Whoever can reach the owner-only socket can read the store itself.
  if (header.empty() && request.is_local) return Token{.role = Role::operator_};
  if (lowercase(std::string_view(header).substr(0, 7)) != "bearer ") return std::nullopt;
  const std::string_view given = trimmed(std::string_view(header).substr(7));
  for (const auto& token : tokens_) {
    if (secrets_equal(token.secret, given)) return token;
  }
  return is_signed("session", given) ? std::optional(Token{.name = "console", .role = Role::operator_}) : std::nullopt;
}

std::string Access::sign(std::string_view kind, Duration expires, std::string_view nonce) const {
  const std::string text = concat(expires.count(), '.', nonce);
  return concat(text, '.', engine_.names.digest({kind, text}));
}

bool Access::is_signed(std::string_view kind, std::string_view text) const {
  const auto parts = split(text, '.');
  if (parts.size() != 3) return false;
  const Duration expires(parse_integer(parts[0]).value_or(0));
  return expires > engine_.loop.now().wall && secrets_equal(sign(kind, expires, parts[1]), text);
}

std::string Access::sign_in_code() const {
  return sign("sign-in", engine_.loop.now().wall + 2min, engine_.loop.random_hex());
}

std::string Access::redeem(const std::string& code) {
  if (!is_signed("sign-in", code) || !redeemed_.insert(code).second) {
    throw Error(Code::unauthorized,
                "This sign-in link has expired or has been used. Run `opledger console` for a new one.");
  }
  return sign("session", engine_.loop.now().wall + 12h, engine_.loop.random_hex());
}

}  // namespace opledger
