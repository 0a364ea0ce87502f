#pragma once

#include "model/claims.hpp"
#include "model/formats.hpp"

namespace opledger {

/// A typed final answer, and the claims that it makes.
class Output {
 public:
  /// Throws Error.
  Output(std::string name, const Field& declaration);

  /// `{format, warnings?}`: the API's setting that asks for this answer.
  [[nodiscard]] Json setting(std::string_view format) const;
  /// Reads the answer out of a response, validates it and checks its claims: `{ok, status, checks, omitted, object?}`.
  Task<Json> check(Engine& engine, const Caller& caller, Context context, std::string format,
                   const Json& response) const;
  [[nodiscard]] const Schema& schema() const { return schema_; }

 private:
  [[nodiscard]] Json read_object(const std::string& text) const;
  [[nodiscard]] std::vector<Claim> claims_in(const Json& object) const;

  std::string name_;
  Schema schema_;
  Schema rules_;
  Json claims_;
  std::vector<std::string> complete_;
};

}  // namespace opledger
