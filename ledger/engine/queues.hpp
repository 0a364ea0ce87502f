#pragma once

#include <list>
#include <string>
#include <unordered_map>

#include "base/loop.hpp"

namespace opledger {

/// Lines in which calls keep the order that they came in. Leaving a line wakes only the next in it.
class Queues {
 public:
  class Ticket {
   public:
    Ticket(Queues& queues, std::string name)
        : signal(queues.loop_),
          queues_(queues),
          name_(std::move(name)),
          line_(queues.lines_[name_]),
          place_(line_.insert(line_.end(), this)) {}
    Ticket(const Ticket&) = delete;
    ~Ticket() {
      const bool was_first = is_first();
      line_.erase(place_);
      if (line_.empty()) {
        queues_.lines_.erase(name_);
      } else if (was_first) {
        line_.front()->signal.notify();
      }
    }

    [[nodiscard]] bool is_first() const { return place_ == line_.begin(); }

    Signal signal;  // Notified when it becomes the first.

   private:
    Queues& queues_;
    std::string name_;
    std::list<Ticket*>& line_;
    std::list<Ticket*>::iterator place_;
  };

  explicit Queues(Loop& loop) : loop_(loop) {}

 private:
  Loop& loop_;
  std::unordered_map<std::string, std::list<Ticket*>> lines_;
};

}  // namespace opledger
