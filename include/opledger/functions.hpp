#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "opledger/call.hpp"

namespace opledger {

/// What a tool's function is given.
struct Op {
  std::string id;   ///< Put it where the provider keeps a reference, so that a lookup can find it.
  std::string key;  ///< The idempotency key.
  Json arguments;
  Context context;
  std::string outcome_id;  ///< For a poll.
  std::chrono::steady_clock::time_point deadline;
};

/// A tool's steps as C++ functions. They run on threads of the ledger's, several at a time.
/// An exception is a doubt, not a failure: return `Verdict::failed` when nothing was done.
struct Functions {
  std::function<Verdict(const Op&)> send{};
  std::function<std::vector<Verdict>(const Op&)> lookup{};  ///< Every object that carries `op.id`.
  std::function<Verdict(const Op&)> poll{};
  /// What your own system knows of the write's subject; null if it has no such record. If it throws, nothing is sent.
  /// For a new call, `op.id` and `op.key` are empty.
  std::function<Json(const Op&)> facts{};
};

}  // namespace opledger
