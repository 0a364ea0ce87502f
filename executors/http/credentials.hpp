#pragma once

#include <map>

#include "http/request.hpp"
#include "surroundings.hpp"

namespace opledger {

/// An `auth:` declaration. Tokens are kept in memory only, and fetched once for all the requests that wait.
class Credentials {
 public:
  struct Grant {
    std::string header;  // The value for `Authorization`.
    bool was_cached = false;
  };

  /// Throws Error.
  Credentials(const Field& auth, const Surroundings& surroundings);

  /// `request` gives the deadline, the CA and the proxy. Throws Error if no credential can be had.
  Task<Grant> grant(const Bindings& bindings, const HttpRequest& request);
  /// The provider no longer accepts this one.
  void forget(const std::string& header);

 private:
  struct Token {
    std::string header;
    Duration expires{};
    std::optional<std::vector<Promise<std::string>>> waiting;  // Set while it is being fetched.
  };

  Task<Json> fetch(const Json& settings, const Bindings& bindings, const HttpRequest& request);

  const Surroundings& surroundings_;
  std::string kind_;
  JsonTemplate settings_;
  std::optional<UrlTemplate> token_url_;
  std::map<std::string, Token> tokens_;  // By the settings as they read for a tenant.
};

}  // namespace opledger
