#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "json/text.hpp"
#include "schema/schema.hpp"
#include "tool/executor.hpp"

namespace opledger {

/// One way of reaching the provider: to send, to look up, to poll.
struct Step {
  std::shared_ptr<Executor> executor;  // Null if the step runs in the caller.
  std::string pool;  // Steps in one pool share a cap on concurrency.
};

struct Lookup {
  Step step;
  bool by_id = true;                    // Else it matches on arguments.
  std::vector<std::string> matches_on;  // References that a request must have carried for absence to be proven.
};

struct Repeat {
  enum class Kind : std::uint8_t { by_default, never, per_request, after, always };
  Kind kind = Kind::by_default;
  Duration after{};
};

struct RetryPolicy {
  Duration first_delay = 200ms;
  Duration max_delay = 1min;
  std::int64_t max_attempts = 10;
  Duration review_after = 15min;
  Duration expires_after = 24h;
};

/// What the user says is true of the provider.
struct ProviderFacts {
  std::optional<Duration> key_lifetime;
  std::optional<Duration> commit_within;
  Duration read_lag{};
  bool idempotent = false;
  bool caches_errors = false;
  std::int64_t concurrency = 100;
};

struct Limit {
  std::string per;  // "resource", "actor" or "tenant".
  std::optional<Decimal> max_amount;
  std::optional<std::int64_t> max_count;
  std::optional<Duration> within;
};

struct Undoing {
  std::string tool;
  Template outcome_id;
};

struct Webhook {
  Template secret;
  std::string outcome_id;  // Pointers into a notice.
  std::string operation_id;
};

/// What holds for a tool of an MCP server that a gateway wraps.
struct Wrapping {
  bool scope_is_declared =
      false;               // Else `replay_scope` is the gateway's own, which yields to a request or an identity.
  bool only_adds = false;  // Other writes do not undo it.
};

struct Tool {
  std::string name;
  std::string description;
  Schema parameters;
  bool read_only = false;
  bool model_may_repeat = false;
  bool strict = true;
  bool validated_by_provider = false;  // Its arguments pass through as they came.
  std::optional<Wrapping> wrapped;

  std::vector<std::string> identity;  // JSON pointers, or "context.actor".
  std::vector<std::string> ignore;    // JSON pointers.
  std::int64_t identity_version = 1;
  Repeat repeat;
  std::string replay_scope;  // If set, a told result is replayed only until another write in this scope succeeds.
  Template resource;
  Template amount;
  Template currency;

  Duration timeout = 20s;
  RetryPolicy retry;
  ProviderFacts provider;
  std::optional<Step> send;  // Missing only for a tool that has left the configuration.
  std::shared_ptr<const FrozenRequest> request;
  std::optional<Lookup> lookup;
  std::optional<Step> poll;
  std::shared_ptr<Executor> listing;
  std::optional<Step> authorize;
  std::optional<Webhook> webhook;
  std::function<Verdict(const Json&, const Bindings&)>
      read_value;  // For a plain value that a worker's function returned.

  bool always_needs_approval = false;
  std::optional<Decimal> approval_above;
  std::vector<Limit> limits;
  std::optional<Undoing> undoes;

  [[nodiscard]] bool has_declared_scope() const {
    return !replay_scope.empty() && (!wrapped || wrapped->scope_is_declared);
  }
  /// A wrapped server gets the arguments as they came, and may well read null as "clear this".
  [[nodiscard]] Nulls nulls() const { return wrapped ? Nulls::count : Nulls::are_absent; }
};

/// Reads the keys of a declaration that do not involve an executor. Throws Error.
[[nodiscard]] Tool read_tool(const std::string& name, const Field& declaration);
[[nodiscard]] std::shared_ptr<const FrozenRequest> freeze(Json request, std::vector<std::string> carried);
/// Whether the tool's lookup would find what `request` made, and late commits have a bound.
[[nodiscard]] bool can_prove_absence(const Tool& tool, const FrozenRequest& request);
/// What will happen after a timeout, in plain words.
[[nodiscard]] std::string describe_protection(const Tool& tool);

}  // namespace opledger
