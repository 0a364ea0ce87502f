#include "io/io_loop.hpp"

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <cstring>
#include <ctime>
#include <map>

#include "base/crypto.hpp"
#include "base/uptime.hpp"

namespace opledger {

namespace asio = boost::asio;

struct IoLoop::Parts {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  asio::thread_pool helpers{4};
  std::atomic<int> offloaded = 0;
  std::function<Instant()> clock;
  std::string random_bytes;

  // Most timers are cancelled long before they are due, so they share one alarm that is seldom moved.
  asio::steady_timer alarm{context};
  Duration alarm_at = Duration::max();
  std::map<TimerId, Work> timers;
  std::uint64_t timers_made = 0;

  void set_alarm() {
    if (timers.empty() || timers.begin()->first.first >= alarm_at) return;
    alarm_at = timers.begin()->first.first;
    alarm.expires_after(alarm_at - uptime());
    alarm.async_wait([this](const boost::system::error_code& cancelled) {
      if (!cancelled) ring();
    });
  }

  void ring() {
    alarm_at = Duration::max();
    const TimerId last{uptime(), timers_made};
    while (!timers.empty() && timers.begin()->first <= last) timers.extract(timers.begin()).mapped()();
    set_alarm();
  }
};

IoLoop::IoLoop() : parts_(std::make_unique<Parts>()) {
  use_clock([began = uptime()] { return Instant{wall_clock(), uptime() - began, 0}; });
}

IoLoop::~IoLoop() { parts_->helpers.join(); }

Instant IoLoop::now() const { return parts_->clock(); }

std::uint64_t IoLoop::random() {
  std::string& bytes = parts_->random_bytes;
  if (bytes.empty()) bytes = secure_random_bytes(4096);
  std::uint64_t number = 0;
  std::memcpy(&number, &bytes[bytes.size() - sizeof number], sizeof number);
  bytes.resize(bytes.size() - sizeof number);
  return number;
}

void IoLoop::post(Work work) { asio::post(parts_->context, std::move(work)); }

Loop::TimerId IoLoop::after(Duration delay, Work work) {
  const TimerId id{uptime() + std::clamp(delay, 0ms, duration_max), ++parts_->timers_made};
  parts_->timers.emplace_hint(parts_->timers.end(), id, std::move(work));
  parts_->set_alarm();
  return id;
}

void IoLoop::cancel(TimerId timer) { parts_->timers.erase(timer); }

void IoLoop::offload(Work work, Work done) {
  ++parts_->offloaded;
  asio::post(parts_->helpers, [this, work = std::move(work), done = std::move(done)]() mutable {
    work();
    post(std::move(done));
    if (--parts_->offloaded == 0) parts_->offloaded.notify_all();
  });
}

void IoLoop::run_one() { parts_->context.run_one(); }

void IoLoop::wait_for_helpers() {
  for (int count = parts_->offloaded; count > 0; count = parts_->offloaded) parts_->offloaded.wait(count);
}

asio::io_context& IoLoop::context() { return parts_->context; }
void IoLoop::use_clock(std::function<Instant()> clock) { parts_->clock = std::move(clock); }

Duration wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()); }

}  // namespace opledger
