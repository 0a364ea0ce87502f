#include "pauses.hpp"
#include "scenarios/scenario.hpp"

namespace opledger::testing {
namespace {

const std::string on_orders = R"(identity: [order, amount]
resource: "${args.order}"
)";
const std::string capped_by_facts = on_orders + R"(facts: {require: {/state: delivered}}
limits: [{per: resource, max_amount: "${facts.total}"}]
)";

class MoneyRules : public Scenario {
 protected:
  explicit MoneyRules(std::size_t nodes = 1) : Scenario(nodes) {
    world.provider.read_facts = [this](const Bindings&) {
      return shop_is_down ? Verdict::unknown("The shop is down.") : as_facts(facts);
    };
  }

  Answer approve_as(const std::string& token, const Answer& answer) {
    person.token = token;
    return decide(Verb::approve, answer);
  }
  void pause(const Pause& asked = {}) {
    run<Json>([&](Engine& engine) { return pause_writes(engine, person, asked); });
  }
  void resume(const Pause& asked = {}) {
    run<Json>([&](Engine& engine) { return resume_writes(engine, person, asked); });
  }

  Json facts = Json::parse(R"({"state": "delivered", "total": 1200})");
  bool shop_is_down = false;
};

class MoneyRulesOnTwoNodes : public MoneyRules {
 protected:
  MoneyRulesOnTwoNodes() : MoneyRules(2) {}
};

TEST_F(MoneyRules, FactsAreReadForANewWriteButNotForAResendOrAReplay) {
  declare(capped_by_facts + std::string(with_keys));
  script({Fault::drop_reply});
  EXPECT_TRUE(refund().ok);
  shop_is_down = true;
  EXPECT_TRUE(refund().replayed);
  EXPECT_EQ(requests(), 2);
  EXPECT_EQ(world.provider.facts_read, 1);
  EXPECT_EQ(code_of(refund("amount: 1")), "facts_unavailable");
  shop_is_down = false;
  EXPECT_EQ(code_of(refund("amount: 701")), "limit_exceeded");
  EXPECT_TRUE(refund("amount: 700").ok);
}

TEST_F(MoneyRules, WhyTheFactsCouldNotBeReadIsNotToldToTheModel) {
  declare(capped_by_facts + "approval: always");
  const Answer held = refund();
  shop_is_down = true;
  EXPECT_FALSE(contains(refund("order: B1").to_json().dump(), "shop is down"));
  decide(Verb::approve, held);
  advance(1s);
  EXPECT_FALSE(contains(refund("", 0ms).to_json().dump(), "shop is down"));
  EXPECT_TRUE(contains(refund("amount: 1", 0ms).message, "waits to be sent"));
}

TEST_F(MoneyRules, WritesFromBeforeAToolKnewItsCurrencyStillCount) {
  const std::string rules = capped_by_facts + "approval: {above: 1000, per: resource}\n";
  declare(rules);
  EXPECT_TRUE(refund("amount: 800").ok);
  const Answer held = refund("{order: B1, amount: 1100}");
  declare(rules + "currency: USD");
  EXPECT_EQ(code_of(refund("amount: 401")), "limit_exceeded");
  EXPECT_EQ(refund("amount: 400").status, Status::awaiting_approval);
  EXPECT_EQ(code_of(refund("amount: 1")), "limit_exceeded");
  decide(Verb::approve, held);
  advance(1s);
  EXPECT_EQ(status_of(held), Status::succeeded);
}

TEST_F(MoneyRules, AShorterTimeToDecideAppliesToWritesThatWait) {
  declare("approval: {expires_after: 3d}");
  const Answer held = refund();
  advance(10min);
  Json shorter = world.tools.at("refund").second;
  shorter.find("approval")->set("expires_after", "15m");
  world.declare("refund", shorter);
  run<bool>([&](Engine&) -> Task<bool> {
    co_await world.reload(*world.processes[0]);
    co_return true;
  });
  advance(6min);
  EXPECT_EQ(status_of(held), Status::denied);
}

TEST_F(MoneyRules, AnApprovedWriteCanBeCalledOffUnderAPause) {
  declare(capped_by_facts + "approval: always");
  const Answer held = refund();
  pause();
  decide(Verb::approve, held);
  EXPECT_EQ(decide(Verb::resolve, held).status, Status::failed);
  resume();
  advance(1h);
  EXPECT_EQ(requests(), 0);
  EXPECT_EQ(refund("amount: 1200").status, Status::awaiting_approval);
}

TEST_F(MoneyRules, AnApprovedWriteWaitsForItsFactsAndFailsIfTheyHaveChanged) {
  declare(capped_by_facts + "approval: always");
  const Answer held = refund();
  shop_is_down = true;
  decide(Verb::approve, held);
  restart();
  advance(10min);
  EXPECT_EQ(status_of(held), Status::queued);
  facts.set("total", 499);
  shop_is_down = false;
  advance(10min);
  EXPECT_EQ(status_of(held), Status::failed);
  EXPECT_EQ(operation(held).error_code, "limit_exceeded");
  EXPECT_EQ(requests(), 0);
}

TEST_F(MoneyRules, FactsThatWereReadBeforeAPauseAreReadAgainAfterIt) {
  declare(capped_by_facts + "approval: always");
  const Answer held = refund();
  pause();
  decide(Verb::approve, held);
  advance(1h);
  facts.set("state", "returned");
  resume();
  advance(1min);
  EXPECT_EQ(operation(held).error_code, "precondition_failed");
  EXPECT_EQ(requests(), 0);
}

TEST_F(MoneyRulesOnTwoNodes, RacingWritesDoNotPassATotalFromTheFacts) {
  declare(capped_by_facts);
  auto first = begin({.arguments = order("amount: 800")}, 0), second = begin({.arguments = order("amount: 801")}, 1);
  const std::set codes{code_of(finish(std::move(first)).answer), code_of(finish(std::move(second)).answer)};
  EXPECT_EQ(codes, (std::set<std::string>{"", "limit_exceeded"}));
  EXPECT_EQ(effects(), 1);
}

TEST_F(MoneyRules, ADenialHoldsItsResourceForADay) {
  declare(on_orders + "approval: {above: 400}");
  decide(Verb::deny, refund());
  advance(23h + 50min);
  const Answer part = refund("amount: 1");
  EXPECT_EQ(part.status, Status::awaiting_approval);
  decide(Verb::approve, part);
  EXPECT_TRUE(refund("amount: 1").ok);
  EXPECT_TRUE(refund("{order: A2, amount: 1}").ok);
  advance(30min);
  EXPECT_TRUE(refund("amount: 2").ok);
}

TEST_F(MoneyRules, ARunningSumForgetsWhatHasLeftItsWindow) {
  declare("approval: {above: 900, per: tenant, within: 1h}");
  EXPECT_TRUE(refund().ok);
  const Answer held = refund("order: A2");
  EXPECT_EQ(held.status, Status::awaiting_approval);
  advance(61min);
  EXPECT_TRUE(refund("order: A3").ok);
  EXPECT_EQ(status_of(held), Status::awaiting_approval);
}

TEST_F(MoneyRules, AnEditCannotLowerTheApproversOfAWriteThatWaits) {
  declare("approval: {approvers: 2}");
  const Answer held = refund();
  declare("approval: always");
  EXPECT_EQ(approve_as("grace", held).status, Status::awaiting_approval);
  EXPECT_EQ(code_of(approve_as("grace", held)), "wrong_state");
  EXPECT_EQ(requests(), 0);
  approve_as("linus", held);
  advance(1s);
  EXPECT_EQ(effects(), 1);
}

TEST_F(MoneyRules, AnApprovalLapsesAcrossARestartAndCannotBeGivenAfterwards) {
  declare("approval: {expires_after: 1h}");
  const Answer held = refund();
  advance(59min);
  restart();
  EXPECT_EQ(status_of(held), Status::awaiting_approval);
  advance(2min);
  EXPECT_EQ(status_of(held), Status::denied);
  EXPECT_EQ(code_of(decide(Verb::approve, held)), "wrong_state");
  EXPECT_EQ(requests(), 0);
}

TEST_F(MoneyRules, ANearRepeatIsRefusedUntilItNamesTheEarlierWriteOrItsTimeHasPassed) {
  declare(on_orders + "similar: 10m");
  const Answer first = refund();
  EXPECT_EQ(refund("amount: 499").operation_id, first.operation_id);
  EXPECT_EQ(code_of(refund("amount: 499")), "similar");
  const Call meant{.arguments = order("amount: 499"), .repeat_of = first.operation_id};
  EXPECT_TRUE(call(meant).ok);
  EXPECT_TRUE(call(meant).replayed);
  advance(11min);
  EXPECT_TRUE(refund("amount: 498").ok);
  EXPECT_EQ(effects(), 3);
}

TEST_F(MoneyRules, AKeyThatExpiresUnderAPauseIsNotUsedAfterIt) {
  declare(with_keys);
  script({Fault::drop_reply});
  const Answer doubtful = refund("", 0ms);
  pause({.tool = "refund"});
  restart();
  EXPECT_EQ(code_of(refund("order: A2")), "paused");
  advance(2h);
  resume();
  advance(1h);
  EXPECT_EQ(status_of(doubtful), Status::needs_review);
  EXPECT_EQ(requests(), 1);
}

TEST_F(MoneyRulesOnTwoNodes, APauseHoldsAtOnceOnAnotherNodeAndUnderANewName) {
  declare();
  pause({.tool = "refund"});
  EXPECT_EQ(code_of(finish(begin({}, 1)).answer), "paused");
  declare("formerly: [refund]", "pay_back");
  EXPECT_EQ(code_of(call({.tool = "pay_back"})), "paused");
  resume({.tool = "pay_back"});
  EXPECT_TRUE(finish(begin({.tool = "pay_back"}, 1)).answer.ok);
}

}  // namespace
}  // namespace opledger::testing
