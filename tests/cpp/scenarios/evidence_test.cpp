#include "engine/engine.hpp"
#include "scenarios/scenario.hpp"
#include "webhooks.hpp"

namespace opledger::testing {
namespace {

constexpr std::string_view with_webhook = "webhook: {secret: s, outcome_id: /id}\n";

class Evidence : public Scenario {
 protected:
  void send_webhook(const std::string& operation_id, const std::string& outcome_id) {
    (void)world.ask<bool>(0, [=](Engine& engine) { return deliver(engine, operation_id, outcome_id); });
  }

  Json next_task() {
    return run<Json>([&](Engine& engine) { return engine.next_task(worker, {"refund"}, 1h); });
  }

  void report(const Json& task, std::string_view text) {
    run<Reply>(
        [&](Engine& engine) { return engine.report_task(worker, task["id"].string(), Json::parse(text), true); });
  }

  Effect& effect() { return world.provider.effects.begin()->second; }

  Caller worker{.token = "worker", .runs_tasks = true};

 private:
  static Task<bool> deliver(Engine& engine, std::string operation_id, std::string outcome_id) {
    co_await take_webhook(engine, "refund", operation_id, outcome_id);
    co_return true;
  }
};

TEST_F(Evidence, AReplacedWriteIsNotSentAgainOnceItsAbsenceIsProven) {
  declare(with_lookup);
  script({Fault::error_in_200_before});
  const Answer first = refund("", 1s);
  EXPECT_TRUE(call({.repeat_of = first.operation_id}).ok);
  advance(1h);
  EXPECT_EQ(operation(first).error_code, "superseded");
  EXPECT_TRUE(call({.repeat_of = first.operation_id}).replayed);
  EXPECT_EQ(requests(), 2);
}

TEST_F(Evidence, AReplacedWriteThatTurnsOutToHaveSucceededAnswersRetriesAndStopsItsReplacement) {
  declare("{lookup: fake, provider: {read_lag: 1m}, retry: {max_attempts: 1000}}");
  script({Fault::error_in_200_after});
  world.provider.next_fault = [] { return Fault::throttle; };
  const Answer first = refund("", 1s);
  const Answer replacement = call({.repeat_of = first.operation_id, .wait = 1s});
  advance(5min);
  world.provider.next_fault = [] { return Fault::none; };
  advance(5min);
  EXPECT_EQ(operation(replacement).error_code, "superseded");
  EXPECT_EQ(refund().operation_id, first.operation_id);
  EXPECT_EQ(effects(), 1);
}

TEST_F(Evidence, NoRulingSendsAReplacedWriteAgain) {
  declare();
  script({Fault::error_in_200_before});
  const Answer first = refund();
  EXPECT_TRUE(call({.repeat_of = first.operation_id}).ok);
  EXPECT_EQ(code_of(decide(Verb::resolve, first, {.resend = true})), "wrong_state");
  EXPECT_EQ(decide(Verb::resolve, first).status, Status::failed);
  EXPECT_EQ(effects(), 1);
}

TEST_F(Evidence, AWriteThatRecoveryHasMadeSinceItsErrorIsNotReplaced) {
  declare(with_lookup);
  script({Fault::error_in_200_before});
  const Answer first = refund("", 1s);
  advance(1h);
  const Answer again = call({.repeat_of = first.operation_id});
  EXPECT_TRUE(again.ok && again.replayed);
  EXPECT_EQ(effects(), 1);

  // The caller knows now, so the same call is a deliberate repeat.
  EXPECT_FALSE(call({.repeat_of = first.operation_id}).replayed);
  EXPECT_EQ(effects(), 2);
}

TEST_F(Evidence, AWebhookThatOvertakesTheReplyIsKeptByEitherId) {
  declare(with_webhook);
  for (const bool names_operation : {true, false}) {
    world.provider.send_webhook = [&](const Effect& made) {
      send_webhook(names_operation ? made.reference : "", made.id);
    };
    script({Fault::bounce_before_reply});
    const Answer answer = refund();
    EXPECT_TRUE(answer.ok);
    advance(1s);
    EXPECT_EQ(status_of(answer), Status::failed);
  }
}

TEST_F(Evidence, AWebhookOutlastsALookupThatLagsAndAReplyThatWasSaved) {
  declare(concat(with_webhook, "lookup: fake\nprovider: {key_lifetime: 1h, read_lag: 1m}"));
  script({Fault::drop_reply});
  const Answer answer = refund("", 50ms);
  effect().fails = true;
  send_webhook(answer.operation_id, "");
  advance(10s);
  EXPECT_EQ(status_of(answer), Status::failed);
}

TEST_F(Evidence, AWebhookDuringAPollBringsAnother) {
  declare(concat(with_webhook, "poll: caller"));
  const Answer answer = refund();
  send_webhook(answer.operation_id, "");
  const Json stale = next_task();
  send_webhook(answer.operation_id, "");
  advance(1s);
  report(stale, R"({"verdict": "succeeded"})");
  report(next_task(), R"({"verdict": "failed"})");
  EXPECT_EQ(status_of(answer), Status::failed);
}

TEST_F(Evidence, ASuccessCanGoBackToPendingAndIsFollowedFromThere) {
  declare();
  const Answer answer = refund();
  effect().settles_at = world.timeline.now() + 1min;
  decide(Verb::recheck, answer);
  advance(1s);
  EXPECT_EQ(status_of(answer), Status::pending);
  effect().fails = true;
  advance(5min);
  EXPECT_EQ(status_of(answer), Status::failed);
}

TEST_F(Evidence, ALatePendingDoesNotClearTheDoubtOfAFreshSend) {
  declare("send: caller");
  const Answer answer = refund("", 0s);
  const Json first = next_task();
  advance(1min);
  decide(Verb::resolve, answer, {.resend = true});
  ASSERT_TRUE(next_task()["do"].is("send"));
  report(first, R"({"verdict": "pending", "outcome_id": "re_1"})");
  EXPECT_TRUE(operation(answer).in_doubt());
}

TEST_F(Evidence, ALateSuccessThatBouncesDoesNotHideAFreshSend) {
  declare("{send: caller, poll: caller}");
  const Answer answer = refund("", 0s);
  const Json first = next_task();
  advance(1min);
  decide(Verb::resolve, answer, {.resend = true});
  ASSERT_TRUE(next_task()["do"].is("send"));
  report(first, R"({"verdict": "succeeded", "outcome_id": "re_1"})");
  decide(Verb::recheck, answer);
  report(next_task(), R"({"verdict": "failed", "outcome_id": "re_1"})");
  const Answer retry = refund();
  EXPECT_EQ(retry.operation_id, answer.operation_id);
  EXPECT_EQ(retry.status, Status::needs_review);
}

TEST_F(Evidence, LookupsObeyRetryAfterAndReviewStillComesInTime) {
  declare(concat(with_lookup, with_webhook));
  world.provider.lookup_fails = [] { return true; };
  world.provider.retry_after = 1h;
  script({Fault::drop_reply});
  const Answer answer = refund();
  send_webhook(answer.operation_id, "");
  advance(20min);
  EXPECT_EQ(status_of(answer), Status::needs_review);
  world.provider.lookup_fails = [] { return false; };
  restart();
  advance(35min);
  EXPECT_EQ(world.provider.lookups, 1);
  advance(15min);
  EXPECT_EQ(status_of(answer), Status::succeeded);
}

TEST_F(Evidence, PollsObeyRetryAfterUnlessAPersonAsks) {
  declare();
  world.provider.lookup_fails = [] { return true; };
  world.provider.retry_after = 1h;
  script({Fault::pending_then_succeeded});
  const Answer answer = refund();
  advance(50min);
  EXPECT_EQ(world.provider.polls, 1);
  world.provider.lookup_fails = [] { return false; };
  decide(Verb::recheck, answer);
  advance(1s);
  EXPECT_EQ(status_of(answer), Status::succeeded);
}

TEST_F(Evidence, AnExecutorThatThrowsLeavesADoubtAndTheLedgerGoesOn) {
  declare();
  world.provider.on_send = [](const Bindings&, Duration) { throw std::out_of_range("a bug"); };
  EXPECT_EQ(refund().status, Status::needs_review);
  world.provider.on_send = [](const Bindings&, Duration) {};
  EXPECT_TRUE(refund("order: B1").ok);
}

}  // namespace
}  // namespace opledger::testing
