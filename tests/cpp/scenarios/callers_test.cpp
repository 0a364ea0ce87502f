// Functions that run only in their own caller, and rulings on the doubts that they leave.

#include "rulings.hpp"
#include "scenarios/scenario.hpp"

namespace opledger::testing {
namespace {

constexpr const char* succeeded = R"({"verdict": "succeeded", "outcome_id": "re_1"})";

class Callers : public Scenario {
 protected:
  Callers() { caller.runs_tasks = true; }

  void declare_bound(std::string_view keys = "") { declare(concat("send: caller\nneeds_caller: true\n", keys)); }
  Reply ask(const std::string& actor, const std::string& its_order = "A1") {
    const Call asked{.tool = "refund", .arguments = order("order: " + its_order), .context = {.actor = actor}};
    return run<Reply>([&](Engine& engine) { return engine.call(caller, asked); });
  }
  Reply report(const Reply& reply, const std::string& text, bool is_abandoned = false) {
    const std::string id = reply.task["id"].string();
    return run<Reply>([&](Engine& engine) { return engine.report_task(caller, id, Json::parse(text), is_abandoned); });
  }
  Json poll() {
    return run<Json>([&](Engine& engine) { return engine.next_task(caller, {"refund"}, 1min); });
  }
  bool waits(const Reply& reply) { return operation(reply.answer).outstanding() == Outstanding::waiting_for_caller; }
};

TEST_F(Callers, AnApprovedWriteWaitsForItsOwnCaller) {
  declare_bound("approval: {above: 0}");
  const Reply first = ask("alice");
  decide(Verb::approve, first.answer);
  EXPECT_TRUE(poll().is_null());
  restart();
  advance(5h);
  const Reply other = ask("bob");
  EXPECT_TRUE(other.task.is_null());
  EXPECT_TRUE(contains(other.answer.message, "has not been done yet"));
  EXPECT_TRUE(waits(first));

  const Reply resumed = ask("alice");
  EXPECT_EQ(resumed.task["operation_id"], Json(first.answer.operation_id));
  EXPECT_FALSE(waits(first));
  EXPECT_TRUE(report(resumed, succeeded).answer.ok);
  EXPECT_EQ(operation(first.answer).replays, 1);
}

TEST_F(Callers, AWriteWhoseCallerNeverComesBackExpires) {
  declare_bound("approval: {above: 0}\nretry: {expires_after: 24h}");
  const Reply first = ask("alice");
  decide(Verb::approve, first.answer);
  advance(25h);
  EXPECT_EQ(operation(first.answer).error_code, "expired");
  EXPECT_FALSE(waits(first));
}

TEST_F(Callers, ALookupRunsAnywhereButTheResendDoesNot) {
  declare_bound("lookup: caller\nprovider: {commit_within: 1s}");
  const Reply first = ask("alice");
  advance(1min);
  const Reply lookup{.task = poll()};
  ASSERT_EQ(lookup.task["do"], "lookup");
  report(lookup, R"({"found": []})");
  EXPECT_TRUE(poll().is_null());
  EXPECT_TRUE(waits(first));
  EXPECT_EQ(ask("alice").task["do"], "send");
}

TEST_F(Callers, AResendUnderItsKeyWaitsForItsCallerToo) {
  declare_bound("provider: {key_lifetime: 24h}");
  const Reply first = ask("alice");
  EXPECT_TRUE(poll().is_null());
  EXPECT_TRUE(ask("bob").task.is_null());
  EXPECT_TRUE(waits(first));
  EXPECT_EQ(ask("alice").task["key"], first.task["key"]);
}

TEST_F(Callers, FactsAreReadAgainWhenTheCallerComesBack) {
  declare_bound("approval: {above: 0}\nfacts: {caller: true, require: {/state: open}}");
  const Reply first = report(ask("alice"), R"({"facts": {"state": "open"}})");
  decide(Verb::approve, first.answer);
  EXPECT_TRUE(poll().is_null());
  const Reply resumed = ask("alice");
  ASSERT_EQ(resumed.task["do"], "facts");
  EXPECT_EQ(report(resumed, R"({"facts": {"state": "closed"}})").answer.error.value().code, "precondition_failed");
}

TEST_F(Callers, ASuspendedFunctionGoesOnOnlyInItsCallerHoweverOften) {
  declare("send: caller\nretry: {max_attempts: 2}");
  const Reply first = ask("alice");
  Reply latest = first;
  for (int round = 0; round < 5; ++round) {
    report(latest, R"({"verdict": "retry_later", "suspended": true})", true);
    EXPECT_TRUE(poll().is_null());
    latest = ask("alice");
    ASSERT_EQ(latest.task["key"], first.task["key"]);
  }
  EXPECT_TRUE(report(latest, succeeded).answer.ok);
}

TEST_F(Callers, AGuessedRequestReplaysForAnHour) {
  declare("identity: null");
  Call asked{.arguments = order(), .context = {.request = "order a pizza"}};
  call(asked);
  advance(2h);
  EXPECT_TRUE(call(asked).replayed);
  asked.guessed_request = true;
  EXPECT_FALSE(call(asked).replayed);
  advance(50min);
  EXPECT_TRUE(call(asked).replayed);
}

TEST_F(Callers, AnErrorThatFailsOnNamesLeavesNoDoubt) {
  declare_bound("fails_on: [Sum]");
  EXPECT_EQ(report(ask("alice"), R"({"verdict": "unknown", "message": "Sum: 5"})").answer.status, Status::failed);
  EXPECT_EQ(report(ask("alice"), R"({"verdict": "unknown", "message": "SumLost"})").answer.status,
            Status::needs_review);
}

TEST_F(Callers, DoubtsWithOneErrorAreRuledOnTogether) {
  declare_bound();
  const auto raise = [&](const std::string& its_order, std::string_view error) {
    return report(ask("alice", its_order), concat(R"({"verdict": "unknown", "message": ")", error, "\"}")).answer;
  };
  const Answer one = raise("A1", "Sum: too low"), two = raise("A2", "Sum: too high"), other = raise("A3", "SumLost: x");
  const auto rule = [&](bool is_dry_run) {
    const LikeDoubts doubts{"refund", "Sum"};
    return run<Json>([&](Engine& engine) { return resolve_alike(engine, person, doubts, {}, is_dry_run); });
  };
  EXPECT_EQ(rule(true)["resolved"].items().size(), 2U);
  EXPECT_EQ(operation(one).status, Status::needs_review);
  EXPECT_EQ(rule(false)["resolved"].items().size(), 2U);
  EXPECT_EQ(operation(one).status, Status::failed);
  EXPECT_EQ(operation(two).status, Status::failed);
  EXPECT_EQ(operation(other).status, Status::needs_review);
}

}  // namespace
}  // namespace opledger::testing
