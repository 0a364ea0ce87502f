#pragma once

#include <list>
#include <string>
#include <unordered_map>

#include "base/loop.hpp"

namespace opledger {

/// Lets changes to one intent take turns. A turn lasts until its commit is durable, so the next sees its writes.
class Turns {
 public:
  class Turn {
   public:
    Turn(Turns& turns, std::string intent) : turns_(&turns), intent_(std::move(intent)) {}
    Turn(Turn&& other) noexcept : turns_(std::exchange(other.turns_, nullptr)), intent_(std::move(other.intent_)) {}
    ~Turn() {
      if (turns_ != nullptr) turns_->pass_on(intent_);
    }

   private:
    Turns* turns_;
    std::string intent_;
  };

  explicit Turns(Loop& loop) : loop_(loop) {}

  Task<Turn> take(std::string intent) {
    if (const auto [queue, is_free] = queues_.try_emplace(intent); !is_free)
      co_await queue->second.emplace_back().future();
    co_return Turn(*this, std::move(intent));
  }

  [[nodiscard]] bool are_all_free() const { return queues_.empty(); }

 private:
  void pass_on(const std::string& intent) {
    const auto queue = queues_.find(intent);
    if (queue->second.empty()) {
      queues_.erase(queue);
      return;
    }
    loop_.post([next = std::move(queue->second.front())] { next.set(); });
    queue->second.pop_front();
  }

  Loop& loop_;
  std::unordered_map<std::string, std::list<Promise<>>> queues_;
};

}  // namespace opledger
