#pragma once

#include "http/credentials.hpp"
#include "secrets.hpp"
#include "tool/executor.hpp"

namespace opledger {

/// A reply, and the secrets that its request held.
struct Exchange {
  HttpReply reply;
  std::string url;
  Secrets secrets;
  bool credential_was_stale = false;
};

/// An `http:` declaration that can be called.
class Endpoint {
 public:
  using Adjust = std::function<void(HttpRequest&)>;

  Endpoint(const Field& http, const Surroundings& surroundings);

  /// Whatever goes wrong is in the reply's `error`.
  Task<Exchange> call(const Job& job, Adjust adjust = nullptr);
  [[nodiscard]] const RequestTemplate& request() const { return request_; }
  [[nodiscard]] Loop& loop() const { return surroundings_.loop; }

 private:
  const Surroundings& surroundings_;
  RequestTemplate request_;
  std::optional<Credentials> credentials_;
  std::vector<std::pair<Reference, bool>> secret_references_;  // With whether each may be public.
  Secrets typed_secrets_;
};

}  // namespace opledger
