#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_set>

namespace opledger {

/// Caps the jobs in flight at each provider. Operations past the cap wait here by id, at a cost of a few bytes each.
class Lanes {
  struct Lane;

 public:
  /// One job's share of a lane. Dropping it hands it to the next operation in line.
  class Share {
   public:
    Share(Lanes& lanes, Lane& lane) : lanes_(lanes), lane_(lane) { ++lane_.in_flight; }
    Share(const Share&) = delete;
    ~Share() { lanes_.release(lane_); }
    [[nodiscard]] bool is_of(const std::string& name) const { return lane_.name == name; }

   private:
    Lanes& lanes_;
    Lane& lane_;
  };
  using Slot = std::shared_ptr<Share>;
  using Resume = std::function<void(const std::string& operation_id, Slot slot)>;

  explicit Lanes(Resume resume) : resume_(std::move(resume)) {}

  /// Null if the lane is full.
  [[nodiscard]] Slot try_take(const std::string& name, std::int64_t cap);
  /// `is_awaited`: a caller waits for it, so it need not stand behind the whole of a restart's backlog.
  void park(const std::string& name, const std::string& operation_id, bool is_awaited);
  [[nodiscard]] std::size_t awaited_in(const std::string& name) const;
  [[nodiscard]] std::size_t parked() const;
  /// From now on nothing new starts.
  void close() { is_closed_ = true; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  struct Lane {
    std::string name;
    std::int64_t in_flight = 0;
    std::int64_t cap = 0;
    std::deque<std::string> awaited, backlog;
    std::unordered_set<std::string> parked;
    bool backlog_is_next = false;
  };

  void release(Lane& lane);
  void fill(Lane& lane);

  Resume resume_;
  std::map<std::string, Lane> lanes_;
  bool is_closed_ = false;
};

}  // namespace opledger
