#pragma once

#include <list>
#include <map>
#include <set>

#include "base/loop.hpp"
#include "catalog/entry.hpp"
#include "engine/caller.hpp"
#include "store/store.hpp"

namespace opledger {

/// Knows whether the revision that holds for a tool still has a worker, at this engine or at another. It has one while
/// a worker of it polls for tasks, and for a while after it declared or polled, unless it hung up.
class LiveWorkers {
 public:
  /// A worker's poll, for as long as it is open.
  class Poll {
   public:
    Poll(LiveWorkers& all, const Caller& caller, const std::vector<const CatalogEntry*>& served);
    Poll(const Poll&) = delete;
    ~Poll();

   private:
    friend class LiveWorkers;

    LiveWorkers& all_;
    const Caller& caller_;
    std::set<std::string> subjects_;
    std::list<const Poll*>::iterator place_;
  };

  LiveWorkers(Loop& loop, Store& store, const Names& names)
      : loop_(loop), store_(store), names_(names), changed_(loop) {}

  /// A worker has just declared the entry's revision.
  Task<> note(const CatalogEntry& entry);
  Task<bool> has_one(const CatalogEntry& entry);

 private:
  [[nodiscard]] std::set<std::string> live_here();
  Task<> write_marks();
  Task<> keep_marking();
  void tell_other_engines();

  Loop& loop_;
  Store& store_;
  const Names& names_;
  std::string engine_id_;  // Set once there is something to tell.
  std::list<const Poll*> polls_;
  std::map<std::string, Duration> seen_at_;  // On the steady clock.
  std::set<std::string> marked_;
  Signal changed_;
  Scope scope_;
};

}  // namespace opledger
