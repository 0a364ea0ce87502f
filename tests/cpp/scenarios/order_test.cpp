#include "configuration/document.hpp"
#include "model/turn.hpp"
#include "scenarios/scenario.hpp"

namespace opledger::testing {
namespace {

using Names = std::vector<std::string>;

class Order : public Scenario {
 protected:
  Order() {
    world.provider.on_send = [this](const Bindings& request, Duration) {
      sent.push_back(concat(request.tool, ' ', request.arguments["order"].text()));
    };
  }

  // Each call is "TOOL ORDER".
  Json turn(const Names& calls, const Context& context = {}, std::string_view id = "call",
            std::optional<Duration> wait = {}) {
    Json blocks = Json::array();
    for (const auto& each : calls) {
      const auto words = split(each, ' ');
      blocks.push(Json::object({{"type", "tool_use"},
                                {"id", concat(id, blocks.items().size())},
                                {"name", words[0]},
                                {"input", order(concat("order: ", words[1]))}}));
    }
    const Json response = Json::object({{"content", blocks}, {"stop_reason", "tool_use"}});
    return run<Json>([&](Engine& engine) { return run_turn(engine, caller, {"anthropic", response, context, wait}); });
  }

  // A tool as the gateway declares it.
  void wrap(const std::string& name, std::string_view keys = "{}") {
    const Json usual =
        Document::parse("usual",
                        "{identity: null, repeat: 10m, replay_scope: server, send: {mcp: {tool: t}}, validate: false}")
            .root;
    declare(merged(usual, Document::parse("keys", std::string(keys)).root).dump(), name);
  }

  Names sent;
};

TEST_F(Order, CallsOnOneResourceRunInTheOrderThatTheyCameEvenIfTheStoreIsSlow) {
  declare("resource: one");
  world.processes[0]->store.slow_read_percent = 50;
  std::vector<Future<std::optional<Reply>>> calls;
  Names wanted;
  for (int i = 0; i < 60; ++i) {
    calls.push_back(begin({.arguments = order(concat("order: B", i))}));
    wanted.push_back(concat("refund B", i));
    advance(Duration(i % 7));
  }
  for (auto& each : calls) EXPECT_TRUE(finish(std::move(each)).answer.ok);
  EXPECT_EQ(sent, wanted);
}

TEST_F(Order, ARetryDoesNotWaitInLineAndAWaitThatEndsLeavesIt) {
  declare("resource: one");
  EXPECT_TRUE(refund().ok);
  script({Fault::hang});
  auto slow = begin({.arguments = order("order: B1")});
  auto behind = begin({.arguments = order("order: B2")});
  const Duration began = world.timeline.now();
  EXPECT_TRUE(refund().replayed);
  EXPECT_EQ(code_of(refund("order: B3", 1s)), "resource_busy");
  EXPECT_LT(world.timeline.now() - began, 2s);
  EXPECT_EQ(code_of(finish(std::move(behind)).answer), "resource_busy");
  EXPECT_EQ(sent, (Names{"refund A1", "refund B1"}));
}

TEST_F(Order, ATurnsReadsKeepTheirPlaceAmongItsWrites) {
  declare("resource: one");
  declare("{resource: one, read_only: true}", "read");
  world.provider.on_send = [this](const Bindings& request, Duration) {
    sent.push_back(concat(request.tool, ' ', world.provider.effects.size()));
  };
  turn({"refund A", "read B", "refund C", "read D"});
  EXPECT_EQ(sent, (Names{"refund 0", "read 1", "refund 2", "read 3"}));
}

TEST_F(Order, ADeclaredScopeHoldsWithinARequestAndWithAnIdentityButNotAgainstAKey) {
  declare("replay_scope: plans", "cancel");
  declare("replay_scope: plans", "resume");
  const auto step = [&](const std::string& tool, const std::string& key = "") {
    return call({.tool = tool, .context = {.request = "r1"}, .intent_key = key}).replayed;
  };
  EXPECT_EQ((std::vector{step("cancel"), step("cancel"), step("resume"), step("cancel"), step("cancel"),
                         step("resume", "k")}),
            (std::vector{false, true, false, false, true, true}));
}

TEST_F(Order, AScopeAlsoEndsTheReplayOfAWriteThatWasUndoneInItsRequest) {
  declare("replay_scope: seats", "book");
  declare(R"({replay_scope: seats, undoes: {tool: book, outcome_id: "${args.order}"}})", "cancel");
  const Call booking{.tool = "book", .arguments = order(), .context = {.request = "r1"}};
  const Answer first = call(booking);
  call({.tool = "cancel", .arguments = order("order: " + first.outcome_id), .context = booking.context});
  ASSERT_EQ(status_of(first), Status::reversed);
  EXPECT_FALSE(call(booking).replayed);
  EXPECT_TRUE(call(booking).replayed);
}

TEST_F(Order, ATurnInOneScopeRunsInOrderAndReplaysWhenItIsPostedAgain) {
  declare("replay_scope: plans", "cancel");
  declare("replay_scope: plans", "resume");
  const Names steps{"cancel P", "resume P", "cancel P"};
  for (const std::string request : {"", "r1"}) {
    sent.clear();
    turn({"resume P"}, {.request = request}, "before");
    const Json first = turn(steps, {.request = request});
    const Json again = turn(steps, {.request = request});
    EXPECT_EQ(sent, (Names{"resume P", "cancel P", "resume P", "cancel P"}));
    EXPECT_EQ(again.at("/answers/0/operation_id"), first.at("/answers/0/operation_id"));
  }
}

TEST_F(Order, ATurnWhoseWaitRunsOutRefusesWhatMustFollowAndGoesOnWhenPostedAgain) {
  declare("replay_scope: plans", "cancel");
  declare("replay_scope: plans", "resume");
  const Names steps{"cancel P", "resume P", "cancel P"};
  EXPECT_EQ(turn(steps, {}, "call", 0s).at("/answers/2/error/code"), Json("resource_busy"));
  turn(steps);
  EXPECT_EQ(sent, steps);
}

TEST_F(Order, ATurnThatLooksTheSameReplaysNoLongerThanAnyCall) {
  declare("{replay_scope: plans, repeat: 1m}");
  turn({"refund P"});
  advance(2min);
  turn({"refund P"});
  EXPECT_EQ(world.provider.count("P"), 2);
}

TEST_F(Order, ARequestThatWasAnsweredBeforeItsScopeCountedStillReplays) {
  declare();
  turn({"refund A", "refund B"}, {.request = "r"});
  declare("replay_scope: plans");
  refund();
  turn({"refund A", "refund B"}, {.request = "r"});
  EXPECT_EQ(requests(), 3);
}

TEST_F(Order, SmallArgumentsThatAreSlowToCheckAreStillTaken) {
  Json codes = Json::array(), chosen = Json::array();
  for (int code = 0; code < 400; ++code) {
    codes.push(Json::object({{"const", code}}));
    chosen.push(code);
  }
  declare(concat("parameters: {properties: {order: {}, reason: {}, amount: {}, codes: {items: {oneOf: ", codes.dump(),
                 "}}}}"));
  EXPECT_TRUE(refund("codes: " + chosen.dump()).ok);
}

TEST_F(Order, TheGatewaysOwnScopeYieldsToARequestAnIdentityAndAToolThatOnlyAdds) {
  wrap("plain");
  wrap("named", "identity: [order]");
  wrap("adds", "wrapped: {only_adds: true}");
  wrap("declared", "{identity: [order], wrapped: {scope_is_declared: true}}");
  int others = 0;
  const auto is_replayed_after_a_write = [&](const std::string& tool, const std::string& request = "") {
    const Call asked{.tool = tool, .arguments = order("order: A" + request), .context = {.request = request}};
    call(asked);
    call({.tool = "plain", .arguments = order(concat("order: B", ++others))});
    return call(asked).replayed;
  };
  EXPECT_FALSE(is_replayed_after_a_write("plain"));
  EXPECT_TRUE(is_replayed_after_a_write("plain", "r1"));
  EXPECT_TRUE(is_replayed_after_a_write("named"));
  EXPECT_TRUE(is_replayed_after_a_write("adds"));
  EXPECT_FALSE(is_replayed_after_a_write("declared", "r1"));
}

TEST_F(Order, AWrappedToolsErrorLapsesAsASuccessDoesButALostReplyNever) {
  wrap("refund");
  script({Fault::error_in_200_before, Fault::error_in_200_before, Fault::none, Fault::drop_reply});
  const Answer first = refund();
  advance(9min);
  EXPECT_EQ(refund().operation_id, first.operation_id);
  advance(2min);
  EXPECT_FALSE(refund().replayed);
  EXPECT_TRUE(refund().replayed);
  EXPECT_TRUE(refund("order: B1").ok);
  EXPECT_FALSE(refund().replayed);
  EXPECT_TRUE(refund("order: B2").ok);
  advance(1h);
  EXPECT_TRUE(refund().replayed);
}

TEST_F(Order, NullCountsForAWrappedToolAndAWriteStoredWithoutThatIsStillFound) {
  const auto update = [&](std::string_view text) { return call({.arguments = Json::parse(text)}); };
  declare("{identity: null, repeat: 10m, validate: false}");
  const Answer old = update(R"({"order": "old", "amount": 1, "assignee": null})");
  wrap("refund");
  EXPECT_EQ(update(R"({"order": "old", "amount": 1, "assignee": null})").operation_id, old.operation_id);
  EXPECT_FALSE(update(R"({"order": "new", "amount": 1, "to": {}})").replayed);
  EXPECT_FALSE(update(R"({"order": "new", "amount": 1, "to": {"name": null}})").replayed);
  EXPECT_TRUE(update(R"({"order": "new", "amount": 1, "to": {"name": null}, "reason": "reworded"})").replayed);
}

TEST_F(Order, TenantsTakeTurnsAtAProviderAndInItsQueue) {
  declare("provider: {concurrency: 1}");
  world.provider.next_fault = [] { return Fault::hang; };
  for (std::size_t i = 0; i < queued_calls_max + 100; ++i) {
    (void)begin({.arguments = order(concat("order: B", i)), .context = {.tenant = "flood"}, .wait = 0s});
    if (i % 100 == 0) advance(5ms);
  }
  advance(50ms);
  EXPECT_EQ(code_of(call({.context = {.tenant = "flood"}, .wait = 0s})), "overloaded");
  EXPECT_EQ(call({.context = {.tenant = "other"}, .wait = 0s}).status, Status::queued);
  advance(25s);
  EXPECT_TRUE(contains(sent, "refund A1"));
}

TEST_F(Order, ACallerThatHangsUpIsLetGoAndItsWriteGoesOn) {
  declare("send: caller");
  bool is_present = true;
  caller.is_present = [&] { return is_present; };
  auto waiting = begin({.wait = 1h});
  advance(1min);
  ASSERT_FALSE(waiting.await_ready());
  is_present = false;
  advance(2s);
  ASSERT_TRUE(waiting.await_ready());
  EXPECT_EQ(finish(std::move(waiting)).answer.status, Status::queued);
}

TEST_F(Order, DenialsInARowHaveALimitAndAWayPastIt) {
  declare("approval: always");
  Answer last;
  for (int amount = 1; amount <= 100; ++amount)
    ASSERT_EQ((last = decide(Verb::deny, refund(concat("amount: ", amount)))).status, Status::denied);
  EXPECT_EQ(code_of(refund()), "limit_exceeded");
  EXPECT_EQ(call({.repeat_of = last.operation_id}).status, Status::awaiting_approval);
}

class Receiver final : public Executor {
 public:
  explicit Receiver(Loop& loop) : loop_(loop) {}

  Task<Verdict> run(Job job) override {
    const std::string tool = job.bindings.arguments["tool"].string();
    ++tries;
    co_await loop_.sleep(tool == "slow" && is_picky ? 20s : 1ms);
    if (tool != "refund" && is_picky) co_return Verdict::failed("400");
    heard.push_back(tool);
    co_return Verdict::succeeded();
  }

  bool is_picky = true;
  int tries = 0;
  Names heard;

 private:
  Loop& loop_;
};

TEST_F(Order, NoticesThatFailOrHangHoldUpNoOtherAndAreCountedUntilTheyGetThrough) {
  const auto receiver = std::make_shared<Receiver>(world.outside);
  world.notify = receiver;
  for (const std::string tool : {"refund", "odd", "slow"}) declare("approval: always", tool);
  for (int i = 0; i < 40; ++i) call({.tool = i < 30 ? "odd" : "slow", .arguments = order(concat("order: B", i))});
  refund();
  advance(5s);
  EXPECT_EQ(receiver->heard, Names{"refund"});
  advance(1h);
  const auto backlog = [&] { return run<Json>([&](Engine& engine) { return describe_notices(engine, person); }); };
  EXPECT_EQ(backlog()["waiting"], Json(40));
  EXPECT_GE(backlog()["oldest_seconds"].integer(), 3600);
  EXPECT_LT(receiver->tries, 40 * 20);
  receiver->is_picky = false;
  advance(11min);
  EXPECT_EQ(receiver->heard.size(), 41);
  EXPECT_EQ(backlog()["waiting"], Json(0));
}

}  // namespace
}  // namespace opledger::testing
