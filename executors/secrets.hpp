#pragma once

#include <string>
#include <vector>

#include "tool/executor.hpp"
#include "tool/secret_names.hpp"

namespace opledger {

/// The credentials that a request held. A provider may quote one back, and verdicts are stored.
class Secrets {
 public:
  /// `may_be_public`: it came from the environment, but may be an account's name. It is left in ids and in members'
  /// names, which must keep working.
  void add(std::string_view secret, bool may_be_public = false);
  /// The token in an `Authorization` value, and for Basic the password inside it.
  void add_authorization(std::string_view value);
  /// The values of those `references` whose names mark them as credentials. The others may be paths, which a
  /// program's results rightly hold.
  void add_named(const std::vector<std::string>& references, const Bindings& bindings);

  /// Replaces each with `[secret]`, also where it is percent-encoded, JSON-escaped or in base64.
  [[nodiscard]] std::string struck_out(std::string text, bool is_identifier = false) const;
  void strike_out(Json& value) const;
  void strike_out(Verdict& verdict) const;

 private:
  [[nodiscard]] bool are_in(std::string_view text) const;
  void strike_out_parts(Json& value) const;

  struct Form {
    std::string text;
    bool may_be_public;
  };
  std::vector<Form> forms_;  // Longest first, since one may hold another.
};

}  // namespace opledger
