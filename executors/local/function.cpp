#include "local/function.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "base/text.hpp"

namespace opledger {
namespace {

// What is stored must be JSON text.
Verdict storable(Verdict verdict) {
  verdict.outcome_id = excerpt(verdict.outcome_id, 1024);
  verdict.message = excerpt(verdict.message, 2000);
  if (!verdict.result.is_null() && !is_utf8(verdict.result.dump()))
    verdict.result = excerpt(verdict.result.dump(), 64 << 10);
  return verdict;
}

std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& error) {
    return "The function threw: " + excerpt(error.what(), 2000);
  } catch (...) {
    return "The function threw.";
  }
}

class FunctionExecutor final : public Executor {
 public:
  FunctionExecutor(IoLoop& loop, Functions functions, std::size_t threads)
      : loop_(loop), functions_(std::move(functions)), pool_(threads) {}

  [[nodiscard]] bool may_overrun() const override { return true; }

  Task<Verdict> run(Job job) override { co_return co_await in_pool(std::move(job), &FunctionExecutor::send); }
  Task<Findings> find(Job job) override { co_return co_await in_pool(std::move(job), &FunctionExecutor::look_up); }

 private:
  [[nodiscard]] Verdict send(const Op& op) const {
    if (std::chrono::steady_clock::now() >= op.deadline)
      return Verdict::retry_later("The deadline passed before the function could start.");
    try {
      return storable(functions_.send(op));
    } catch (...) {
      return Verdict::unknown(current_exception_text());
    }
  }

  [[nodiscard]] Findings look_up(const Op& op) const {
    try {
      Findings findings;
      for (auto& verdict : functions_.lookup(op)) findings.found.push_back({.verdict = storable(std::move(verdict))});
      return findings;
    } catch (...) {
      return {.error = current_exception_text()};
    }
  }

  template <class Result>
  Future<Result> in_pool(Job job, Result (FunctionExecutor::*work)(const Op&) const) {
    Bindings& bindings = job.bindings;
    Op op{std::move(bindings.operation_id), std::move(bindings.key),
          std::move(bindings.arguments),    std::move(bindings.context),
          std::move(bindings.outcome_id),   std::chrono::steady_clock::now() + (job.deadline - loop_.now().steady)};
    const Promise<Result> promise;
    boost::asio::post(pool_, [this, work, promise, op = std::move(op)] {
      loop_.post([promise, result = (this->*work)(op)]() mutable { promise.set(std::move(result)); });
    });
    return promise.future();
  }

  IoLoop& loop_;
  Functions functions_;
  boost::asio::thread_pool pool_;
};

}  // namespace

std::shared_ptr<Executor> make_function(IoLoop& loop, Functions functions, std::size_t threads) {
  return std::make_shared<FunctionExecutor>(loop, std::move(functions), threads);
}

}  // namespace opledger
