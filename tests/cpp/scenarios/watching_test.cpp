#include "pauses.hpp"
#include "scenarios/scenario.hpp"

namespace opledger::testing {
namespace {

class Watching : public Scenario {
 protected:
  void watch(std::string_view keys = "") { declare(concat("watch: true\n", keys)); }
  std::string would(const Answer& answer) {
    const Json verdict = operation(answer).would;
    return std::string(trimmed(concat(verdict["action"].text(), ' ', verdict["code"].text())));
  }
};

TEST_F(Watching, EveryCallIsSentWithWhatProtectionWouldHaveDone) {
  watch(
      "parameters: {properties: {order: {type: string}, amount: {type: integer, minimum: 1}, reason: {}}}\n"
      "approval: {above: 900}\nlimits: [{per: tenant, max_count: 5}]");
  const Answer first = refund(), again = refund();
  EXPECT_EQ(would(first), "send");
  EXPECT_EQ(would(again), "replay");
  EXPECT_EQ(operation(again).would["operation_id"], Json(first.operation_id));
  EXPECT_EQ(would(refund("amount: 600")), "refuse conflict");
  EXPECT_EQ(would(refund("{order: A2, amount: 1000}")), "ask_approval");
  EXPECT_EQ(would(refund("{order: A3, amount: 0}")), "refuse invalid_arguments");
  EXPECT_EQ(would(refund("order: A4")), "refuse limit_exceeded");
  run<Json>([&](Engine& engine) { return pause_writes(engine, person, {}); });
  EXPECT_EQ(would(refund("order: A5")), "refuse paused");
  EXPECT_EQ(world.provider.effects.size(), 7U);
}

TEST_F(Watching, NothingIsSentAgainOrLookedUpAndNobodyIsAsked) {
  watch("lookup: fake\nprovider: {key_lifetime: 24h, commit_within: 1s}");
  script({Fault::drop_reply, Fault::throttle});
  const Answer lost = refund(), throttled = refund("order: A2");
  EXPECT_FALSE(contains(lost.message, "Repeat"));
  restart();
  advance(1h);
  EXPECT_EQ(status_of(lost), Status::unknown);
  EXPECT_EQ(throttled.status, Status::failed);
  EXPECT_EQ(requests(), 2U);
}

TEST_F(Watching, ItsHistoryCountsOnceItIsProtected) {
  const char* rules = "limits: [{per: tenant, max_count: 3}]";
  watch(rules);
  script({Fault::none, Fault::none, Fault::drop_reply});
  refund();
  const Answer second = refund(), lost = refund("order: A2");
  declare(rules);
  EXPECT_EQ(refund().operation_id, second.operation_id);
  EXPECT_EQ(refund("order: A2").status, Status::needs_review);
  EXPECT_EQ(status_of(lost), Status::needs_review);
  EXPECT_EQ(code_of(refund("order: A3")), "limit_exceeded");
  EXPECT_EQ(requests(), 3U);
}

TEST_F(Watching, ARetryThatSucceededAnswersInThePlaceOfItsDoubt) {
  watch("resource: order");
  script({Fault::drop_request});
  const Answer lost = refund(), retried = refund();
  EXPECT_EQ(operation(lost).outstanding(), Outstanding::watched_doubt);
  declare("resource: order");
  EXPECT_EQ(refund().operation_id, retried.operation_id);
  EXPECT_TRUE(refund("order: A2").ok);
}

TEST_F(Watching, ACallWhoseCallerDidNotWaitIsADoubt) {
  watch("send: caller");
  caller = {.token = "worker", .runs_tasks = true, .is_present = [] { return false; }};
  EXPECT_EQ(status_of(refund()), Status::unknown);
}

TEST_F(Watching, ItDoesNotLiftTheGuardOfAProtectedDoubtOnItsResource) {
  declare("resource: order");
  declare("resource: order\nwatch: true", "note");
  script({Fault::drop_reply});
  refund();
  EXPECT_TRUE(call({.tool = "note", .arguments = order()}).ok);
  EXPECT_EQ(code_of(refund("order: A2")), "resource_busy");
}

TEST_F(Watching, AWatchedHoldIsLeftAloneAndAWatchedConfirmStillKeepsAProtectedOne) {
  declare("hold: 1m\nwatch: true", "watched");
  declare("hold: 1m", "protected");
  declare(R"({watch: true, confirms: {tool: protected, outcome_id: "${args.order}"}})", "confirm");
  const Answer watched = call({.tool = "watched", .arguments = order()}),
               held = call({.tool = "protected", .arguments = order()});
  call({.tool = "confirm", .arguments = order("order: " + held.outcome_id)});
  advance(1h);
  EXPECT_EQ(status_of(watched), Status::succeeded);
  EXPECT_EQ(status_of(held), Status::succeeded);
}

}  // namespace
}  // namespace opledger::testing
