#include "scenarios/scenario.hpp"

namespace opledger::testing {
namespace {

using Sameness = Scenario;
using Names = std::vector<std::string>;

TEST_F(Sameness, ARewordedRetryReplays) {
  declare();
  const Answer first = refund();
  const Answer retry = refund("reason: broken");
  EXPECT_FALSE(first.replayed);
  EXPECT_TRUE(retry.ok && retry.replayed);
  EXPECT_EQ(retry.outcome_id, first.outcome_id);
  EXPECT_EQ(retry.ignored_changes, Names{"reason"});
  EXPECT_EQ(requests(), 1);
}

TEST_F(Sameness, TheUsualWriteCostsTwoSyncsAndSimultaneousOnesShareThem) {
  declare();
  const auto before = world.processes[0]->store.syncs;
  std::vector<Future<std::optional<Reply>>> calls;
  calls.reserve(50);
  for (int i = 0; i < 50; ++i) calls.push_back(begin({.arguments = order(concat("order: B", i))}));
  for (auto& each : calls) EXPECT_TRUE(finish(std::move(each)).answer.ok);
  EXPECT_EQ(world.processes[0]->store.syncs - before, 2);
}

TEST_F(Sameness, OtherTermsAreAConflictThatNamesThem) {
  declare();
  const Answer first = refund();
  const Answer other = refund("{amount: 600, note: new}");
  EXPECT_EQ(code_of(other), "conflict");
  EXPECT_EQ(other.error->fields, (Names{"amount", "note"}));
  EXPECT_EQ(other.operation_id, first.operation_id);
  EXPECT_EQ(requests(), 1);
}

TEST_F(Sameness, ValuesCompareByMeaning) {
  declare(
      "parameters: {properties: {order: {}, reason: {}, amount: {type: number}, unit: {default: cent}, tags: {type: "
      "array}}}");
  ASSERT_TRUE(call({.arguments = R"({"order": "caf\u00e9", "amount": 10, "tags": [1, 2]})"}).ok);
  for (const char* same : {R"({"tags": [1.0, 2], "amount": 1e1, "order": "cafe\u0301"})",
                           R"({"order": "café", "amount": "10.0", "tags": "[1,2]", "unit": "cent", "other": null})"}) {
    EXPECT_TRUE(call({.arguments = same}).replayed) << same;
  }
  EXPECT_EQ(code_of(call({.arguments = R"({"order": "café", "amount": 10, "tags": [2, 1]})"})), "conflict");
  EXPECT_FALSE(refund("order: 9007199254740992").replayed);
  EXPECT_FALSE(refund("order: 9007199254740993").replayed);
}

TEST_F(Sameness, BrokenArgumentsAreRefusedNotRepaired) {
  declare("parameters: {properties: {order: {}, reason: {}, amount: {}}}");
  for (const char* bad :
       {R"({"order": "A1", "amount": 25)", R"({"order": "A1", "amount": 1}{})",
        R"({"order": "A1", "amount": 1, "amount": 2})", "", "[]", R"({"order": " ", "amount": 1})",
        R"({"order": "A1", "Amount": 1, "amount": 1})", R"({"order": "A1", "amount": 1e99})", R"({"order": "A1"})"}) {
    EXPECT_EQ(code_of(call({.arguments = bad})), "invalid_arguments") << bad;
  }
  EXPECT_EQ(code_of(call({.arguments = std::string(100, '[')})), "too_large");
  EXPECT_EQ(requests(), 0);
}

TEST_F(Sameness, TenantsToolsAndDeclaredActorsKeepApart) {
  declare();
  declare("identity: [order, context.actor]", "credit");
  EXPECT_FALSE(call({.context = {.tenant = "a"}}).replayed);
  EXPECT_FALSE(call({.context = {.tenant = "b"}}).replayed);
  EXPECT_TRUE(call({.context = {.tenant = "b", .actor = "other"}}).replayed);
  EXPECT_EQ(code_of(call({.tool = "credit"})), "invalid_arguments");
  EXPECT_FALSE(call({.tool = "credit", .context = {.actor = "u1"}}).replayed);
  EXPECT_FALSE(call({.tool = "credit", .context = {.actor = "u2"}}).replayed);
  EXPECT_EQ(effects(), 4);
}

TEST_F(Sameness, AnIntentKeyNamesTheWriteWhenThereIsNoIdentity) {
  declare("identity: null");
  ASSERT_TRUE(call({.intent_key = "k1"}).ok);
  advance(48h);
  EXPECT_TRUE(call({.context = {.request = "new"}, .intent_key = "k1"}).replayed);
  EXPECT_EQ(code_of(call({.arguments = order("amount: 1"), .intent_key = "k1"})), "conflict");
  EXPECT_FALSE(call({.intent_key = "k2"}).replayed);
}

TEST_F(Sameness, AnIntentKeyCannotServeTwoIdentities) {
  declare();
  ASSERT_TRUE(call({.intent_key = "k"}).ok);
  EXPECT_TRUE(call({.intent_key = "another"}).replayed);
  EXPECT_EQ(code_of(call({.arguments = order("order: A2"), .intent_key = "k"})), "conflict");
}

TEST_F(Sameness, EachRequestGetsItsOwnWriteAndKeepsIt) {
  declare("identity: null");
  Names outcomes;
  for (const char* request : {"a", "a", "b", "a", "b"})
    outcomes.push_back(call({.context = {.request = request}}).outcome_id);
  EXPECT_EQ(outcomes, (Names{"re_1", "re_1", "re_2", "re_1", "re_2"}));
}

TEST_F(Sameness, WithNoRequestARepeatOpensAfterAnHour) {
  declare("identity: null");
  refund();
  advance(59min);
  world.clock.wall_offset += 5h;
  EXPECT_TRUE(refund().replayed);
  advance(2min);
  EXPECT_FALSE(refund().replayed);
}

TEST_F(Sameness, TheRepeatWindowCountsFromWhenSomeoneWasTold) {
  declare("repeat: 10m");
  refund("", 0s);
  advance(1h);
  EXPECT_TRUE(refund().replayed);
  advance(9min);
  EXPECT_TRUE(refund().replayed);
  advance(2min);
  EXPECT_FALSE(refund("", 0s).replayed);
  advance(24h + 11min);
  EXPECT_FALSE(refund().replayed) << "an outcome that nobody asks for counts as told after a day";
}

TEST_F(Sameness, ACallerThatHungUpWasNotTold) {
  declare("identity: null");
  caller.is_present = [] { return false; };
  call({.context = {.request = "a"}});
  caller.is_present = nullptr;
  EXPECT_TRUE(call({.context = {.request = "b"}}).replayed);
  EXPECT_EQ(effects(), 1);
}

TEST_F(Sameness, ADeliberateRepeatIsIdempotentAndNamesAnOutcomeOfItsIntent) {
  declare();
  const Answer first = refund();
  const Answer second = call({.repeat_of = first.operation_id});
  EXPECT_EQ(call({.repeat_of = first.operation_id}).outcome_id, second.outcome_id);
  EXPECT_EQ(refund().outcome_id, second.outcome_id);
  EXPECT_EQ(effects(), 2);
  EXPECT_EQ(code_of(call({.arguments = order("order: A2"), .repeat_of = first.operation_id})), "wrong_state");
  script({Fault::drop_reply});
  const Answer doubtful = call({.repeat_of = second.operation_id});
  EXPECT_EQ(code_of(call({.repeat_of = doubtful.operation_id})), "wrong_state");
}

TEST_F(Sameness, AFailedRepeatDoesNotMakeItsRequestForgetTheFirstWrite) {
  declare("identity: null");
  const Answer first = call({.context = {.request = "a"}});
  script({Fault::refuse});
  ASSERT_EQ(call({.context = {.request = "a"}, .repeat_of = first.operation_id}).status, Status::failed);
  EXPECT_EQ(call({.context = {.request = "a"}}).operation_id, first.operation_id);
}

TEST_F(Sameness, AFailedOperationIsPassedOverUnderANewKey) {
  declare();
  script({Fault::refuse});
  const Answer failed = refund();
  const Answer corrected = refund("amount: 50");
  EXPECT_EQ(status_of(failed), Status::failed);
  EXPECT_TRUE(corrected.ok);
  EXPECT_NE(world.provider.keys_seen[0], world.provider.keys_seen[1]);
  EXPECT_EQ(corrected.operation_id.size(), 36);
  EXPECT_EQ(world.provider.keys_seen[1].size(), 36);
}

TEST_F(Sameness, AResourceIsWaitedForWhileItsWriteIsOnItsWayAndRefusedWhileInDoubt) {
  declare("resource: shared");
  auto first = begin({});
  EXPECT_TRUE(refund("order: A2").ok);
  EXPECT_TRUE(finish(std::move(first)).answer.ok);
  EXPECT_EQ(world.provider.busiest, 1);
  script({Fault::hang});
  const Answer held = refund("order: A3", 0s);
  EXPECT_EQ(code_of(refund("order: A4", 1s)), "resource_busy");
  const Answer busy = refund("order: A4");
  EXPECT_EQ(code_of(busy), "resource_busy");
  EXPECT_EQ(busy.operation_id, held.operation_id);
  advance(1h);
  EXPECT_EQ(world.provider.count("A4"), 0);
}

TEST_F(Sameness, AnUntoldEffectOnAResourceRefusesTheNextWriteOnce) {
  declare("resource: shared");
  refund("", 0s);
  advance(1s);
  const Answer refused = refund("order: A2");
  EXPECT_EQ(code_of(refused), "resource_busy");
  EXPECT_EQ(refused.outcome_id, "re_1");
  EXPECT_TRUE(refund("order: A2").ok);
}

TEST_F(Sameness, AResultInAReplayScopeStandsOnlyUntilAnotherWriteSucceeds) {
  declare("{identity: null, repeat: 10m, replay_scope: files}");
  refund();
  EXPECT_TRUE(refund().replayed);
  refund("amount: 1");
  EXPECT_FALSE(refund().replayed);
}

TEST_F(Sameness, AChangedIdentityNeedsANewVersionAndNothingUnsettled) {
  declare();
  script({Fault::drop_reply});
  const Answer doubtful = refund();
  declare("identity: [order, amount]");
  EXPECT_TRUE(world.processes[0]->start_error);
  declare("{identity: [order, amount], identity_version: 2}");
  EXPECT_TRUE(world.processes[0]->start_error);
  declare();
  ASSERT_TRUE(decide(Verb::resolve, doubtful, {.happened = true}).ok);
  declare("{identity: [order, amount], identity_version: 2}");
  EXPECT_FALSE(refund().replayed);
}

}  // namespace
}  // namespace opledger::testing
