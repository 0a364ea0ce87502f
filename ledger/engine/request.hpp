#pragma once

// Reading a call, before the store is asked.

#include "base/background.hpp"
#include "engine/engine.hpp"

namespace opledger {

/// A call whose arguments have been read, with what follows from them alone.
struct Request {
  Call call;
  std::shared_ptr<const Tool> tool;
  std::string token;
  std::string intent;
  std::string resource;
  std::string amount;
  std::string currency;
  std::string undone_outcome;
  std::string occasion;  // The same only if this very call is delivered again. It may be empty.
  bool is_in_turn = false;
};

/// The ledger's names for work that `compute_by_size` may move to another thread, which needs its own copy.
class NamesFor {
 public:
  NamesFor(const Names& names, std::size_t bytes) : shared_(names) {
    if (bytes >= light_bytes_max) own_.emplace(names);
  }
  const Names& operator*() const { return own_ ? *own_ : shared_; }

 private:
  const Names& shared_;
  std::optional<Names> own_;
};

/// Throws Error for a call that is refused as it stands.
Task<Request> prepare(Engine& engine, const Caller& caller, const Call& call);

/// For filling in templates before there is an operation.
[[nodiscard]] Bindings trial_bindings(const Engine& engine, Json arguments, const Context& context);

}  // namespace opledger
