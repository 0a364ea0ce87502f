#pragma once

#include <set>

#include "config/settings.hpp"
#include "server/server.hpp"

namespace opledger {

/// Who may use the API. Tokens that the ledger makes itself are derived from its secret, so none is stored.
class Access {
 public:
  Access(const Engine& engine, std::vector<Token> configured);

  /// Nothing for a missing or unknown token.
  [[nodiscard]] std::optional<Token> identify(const ServerRequest& request) const;
  /// Throws Error if the configuration lists its own.
  [[nodiscard]] std::string generated_token(Role role) const;

  /// Signs the local operator in to the console: once, within two minutes.
  [[nodiscard]] std::string sign_in_code() const;
  /// An operator's token for twelve hours. Throws `unauthorized`.
  [[nodiscard]] std::string redeem(const std::string& code);

 private:
  [[nodiscard]] std::string sign(std::string_view kind, Duration expires, std::string_view nonce) const;
  [[nodiscard]] bool is_signed(std::string_view kind, std::string_view text) const;

  const Engine& engine_;
  std::vector<Token> tokens_;
  bool are_generated_;
  std::set<std::string> redeemed_;
};

}  // namespace opledger
