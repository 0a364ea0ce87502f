#include "audit/erasure.hpp"
#include "pauses.hpp"
#include "scenarios/undoing.hpp"

namespace opledger::testing {
namespace {

class Holds : public Undoable {
 protected:
  explicit Holds(std::size_t nodes = 1) : Undoable(nodes) {
    declare_undoable("reserve", "hold: 15m");
    declare(concat(with_lookup, R"(confirms: {tool: reserve, outcome_id: "${args.of}"})"), "confirm");
  }

  static Call confirming(const Answer& held) {
    return {.tool = "confirm", .arguments = order(concat("{order: confirm, of: ", held.outcome_id, "}")), .wait = 1s};
  }
  std::string_view state_of(const Answer& held) { return name_of(operation(held).hold.value().state); }
};

TEST_F(Holds, OneThatIsForgottenIsReleasedOnceAndMadeAgainInTheSameRequest) {
  const Answer held = write("reserve");
  EXPECT_EQ(parse_time(held.lapses_at), operation(held).opened_at() + 15min);
  EXPECT_TRUE(contains(held.message, held.lapses_at));
  advance(14min);
  restart();
  EXPECT_TRUE(write("reserve").replayed);
  advance(2min);
  EXPECT_EQ(status_of(held), Status::reversed);
  EXPECT_EQ(code_of(call(confirming(held))), "hold_lapsed");
  const Answer again = write("reserve");
  EXPECT_TRUE(again.ok && !again.replayed);
  EXPECT_TRUE(write("reserve").replayed);
  advance(1h);
  EXPECT_EQ(sent, (Sent{"reserve A1", "release re_1", "reserve A1", "release re_3"}));
}

TEST_F(Holds, WithNoUndoTheProviderHasReleasedIt) {
  declare("hold: 15m", "reserve");
  const Answer held = write("reserve");
  advance(16min);
  EXPECT_EQ(status_of(held), Status::reversed);
  EXPECT_EQ(sent, Sent{"reserve A1"});
}

TEST_F(Holds, ACallWaitsForTheReleaseOfItsLapsedHold) {
  write("reserve");
  script({Fault::drop_reply});
  advance(15min);
  EXPECT_EQ(code_of(call({.tool = "reserve", .wait = 0s})), "resource_busy");
  const Answer again = write("reserve");
  EXPECT_TRUE(again.ok && !again.replayed);
  EXPECT_EQ(sent, (Sent{"reserve A1", "release re_1", "reserve A1"}));
}

TEST_F(Holds, AConfirmInDoubtKeepsItUntilThatIsSettled) {
  const Answer held = write("reserve");
  advance(14min + 50s);
  script({Fault::drop_request, Fault::refuse});
  EXPECT_EQ(call(confirming(held)).status, Status::unknown);
  advance(1min);
  EXPECT_EQ(state_of(held), "confirming");
  EXPECT_EQ(releases(held), 0);
  advance(5min);
  EXPECT_EQ(releases(held), 1);
}

TEST_F(Holds, AConfirmedOneStaysEvenIfItsRequestIsUndone) {
  const Answer held = write("reserve");
  script({Fault::drop_reply});
  call(confirming(held));
  advance(1h);
  EXPECT_EQ(state_of(held), "confirmed");
  EXPECT_EQ(write("reserve").lapses_at, "");
  EXPECT_EQ(undo_request()["status"], "incomplete");
  EXPECT_EQ(releases(held), 0);
}

TEST_F(Holds, OneThatIsKeptIsNotReleasedUnderAConfirmInDoubt) {
  const Answer held = write("reserve");
  script({Fault::refuse, Fault::late_commit});
  undo({.operation_id = held.operation_id});
  decide(Verb::resolve, held, {.happened = true});
  advance(1h);
  EXPECT_EQ(state_of(held), "kept");
  call(confirming(held));
  undo({.operation_id = held.operation_id});
  advance(1h);
  EXPECT_EQ(operation(held).undo.value().state, Undoing::State::cannot);
  EXPECT_EQ(releases(held), 0);
}

TEST_F(Holds, OnceItsConfirmIsUndoneItCanBeToo) {
  declare_undoable("confirm", R"(confirms: {tool: reserve, outcome_id: "${args.of}"})");
  const Answer held = write("reserve"), confirm = call(confirming(held));
  EXPECT_EQ(undo_request()["status"], "incomplete");
  undo({.operation_id = confirm.operation_id});
  advance(1s);
  EXPECT_EQ(releases(held), 1);
}

TEST_F(Holds, OneThatLosesItsUndoAfterItsLapseCanBeMadeAgain) {
  const Answer held = write("reserve");
  script({Fault::refuse});
  advance(16min);
  EXPECT_EQ(code_of(write("reserve")), "resource_busy");
  declare("hold: 15m", "reserve");
  EXPECT_TRUE(undo({.operation_id = held.operation_id})["ok"].is_true());
  EXPECT_TRUE(write("reserve").ok);
}

TEST_F(Holds, ARequestThatReleasedItsOwnIsWhollyUndone) {
  declare(R"(undoes: {tool: reserve, outcome_id: "${args.order}"})", "release");
  write("release", write("reserve").outcome_id);
  EXPECT_EQ(undo_request()["status"], "undone");
  EXPECT_EQ(sent.size(), 2);
}

TEST_F(Holds, AConfirmNeedsAHoldOfItsTenant) {
  Call elsewhere = confirming(write("reserve"));
  elsewhere.context.tenant = "other";
  EXPECT_EQ(code_of(call(elsewhere)), "precondition_failed");
}

TEST_F(Holds, ACallersOwnReleaseIsTheOnlyOne) {
  declare(concat(with_lookup, "identity: [order, amount]\n", R"(undoes: {tool: reserve, outcome_id: "${args.of}"})"),
          "release");
  const Answer held = write("reserve");
  const auto release = [&](int amount) {
    return call(
        {.tool = "release", .arguments = order(concat("{order: re_1, of: re_1, amount: ", amount, "}")), .wait = 0s});
  };
  advance(14min + 50s);
  script({Fault::drop_request});
  release(7);
  EXPECT_EQ(code_of(call(confirming(held))), "hold_lapsed");
  advance(1h);
  EXPECT_EQ(status_of(held), Status::reversed);
  EXPECT_EQ(code_of(release(8)), "wrong_state");
  EXPECT_EQ(releases(held), 1);
}

TEST_F(Holds, AnExpiryThatCannotBeReadGoesToAPerson) {
  declare_undoable("reserve", "hold: /expires_at");
  const Answer held = write("reserve");
  advance(1h);
  EXPECT_EQ(operation(held).outstanding(), Outstanding::undo_failed);
  EXPECT_TRUE(call(confirming(held)).ok);
  EXPECT_EQ(operation(held).outstanding(), Outstanding::nothing);
  EXPECT_EQ(releases(held), 0);
}

TEST_F(Holds, TheProvidersExpiryMayBeInSecondsOrMilliseconds) {
  declare_undoable("reserve", "hold: /amount");
  const Duration expiry = (MachineClock().wall_offset + 20min) / 1s * 1s;
  const auto reserve = [&](std::int64_t amount) {
    return call({.tool = "reserve", .arguments = order(concat("{order: A", amount, ", amount: ", amount, "}"))});
  };
  const std::vector holds{reserve(expiry / 1s), reserve(expiry.count())};
  advance(19min);
  for (const auto& held : holds)
    EXPECT_EQ(std::pair(held.lapses_at, releases(held)), std::pair(format_time(expiry), 0));
  advance(2min);
  for (const auto& held : holds) EXPECT_EQ(releases(held), 1);
}

TEST_F(Holds, ARestoreMayHaveLostItsConfirm) {
  const Answer held = write("reserve");
  Disk backup = world.disk;
  EXPECT_TRUE(call(confirming(held)).ok);
  world.crash();
  world.disk = std::move(backup);
  world.start(0, true);
  advance(1s);
  EXPECT_EQ(undo_request()["status"], "needs_review");
  advance(1h);
  EXPECT_EQ(state_of(held), "uncertain");
  EXPECT_TRUE(decide(Verb::resolve, held, {.happened = true}).ok);
  EXPECT_EQ(state_of(held), "kept");
  EXPECT_EQ(releases(held), 0);
}

TEST_F(Holds, AnEditMakesNoHoldOfWhatWasNoneAndEndsNoneUnawares) {
  const Answer held = write("reserve");
  declare_undoable("reserve");
  const Answer plain = write("reserve", "A2");
  advance(20min);
  EXPECT_EQ(state_of(held), "kept");
  declare_undoable("reserve", "hold: 15m");
  EXPECT_TRUE(write("reserve", "A2").replayed);
  advance(1h);
  EXPECT_EQ(releases(held) + releases(plain), 0);

  write("reserve", "A3");
  world.tools.erase("reserve");
  restart();
  EXPECT_TRUE(contains(world.processes[0]->start_error.value().what(), "open holds"));
}

TEST_F(Holds, AnOpenOneIsNotErased) {
  const Answer held = write("reserve");
  const auto erase = [&] {
    run<Json>([&](Engine& engine) { return erase_operation(engine, person, held.operation_id, {}); });
  };
  EXPECT_THROW(erase(), Error);
  advance(16min);
  erase();
  EXPECT_TRUE(operation(held).erased);
}

TEST_F(Holds, ItsReleaseWaitsOutAPause) {
  const Answer held = write("reserve");
  run<Json>([&](Engine& engine) { return pause_writes(engine, person, {}); });
  advance(1h);
  EXPECT_EQ(releases(held), 0);
  run<Json>([&](Engine& engine) { return resume_writes(engine, person, {}); });
  advance(1s);
  EXPECT_EQ(releases(held), 1);
}

/// Their reservations run in the caller, who says what the provider answers.
class HoldsOfAnOddProvider : public Holds {
 protected:
  HoldsOfAnOddProvider() {
    declare(R"(undoes: {tool: reserve, outcome_id: "${args.order}"})", "release");
    declare_undoable("reserve", "send: caller\nhold: 15m");
  }

  Answer reserve(const std::string& its_order, const Json& result = {}) {
    const Caller worker{.token = "worker", .runs_tasks = true};
    const Call asked{.tool = "reserve", .arguments = order("order: " + its_order)};
    const Json task = run<Reply>([&](Engine& engine) { return engine.call(worker, asked); }).task;
    const Json report = Json::object({{"verdict", "succeeded"}, {"outcome_id", "seat"}, {"result", result}});
    return run<Reply>([&](Engine& engine) { return engine.report_task(worker, task["id"].string(), report); }).answer;
  }
};

TEST_F(HoldsOfAnOddProvider, AnIdThatIsGivenOutAgainNamesTheNewHold) {
  for (int round = 1; round <= 2; ++round) {
    const Answer held = reserve("A1");
    EXPECT_FALSE(call(confirming(held)).replayed);
    EXPECT_TRUE(call(confirming(held)).replayed);
    EXPECT_EQ(state_of(held), "confirmed");
    write("release", "seat");
    EXPECT_EQ(releases(held), round);
  }
}

TEST_F(HoldsOfAnOddProvider, ASecondHoldWithTheIdOfOneThatStandsIsNotReleased) {
  call(confirming(reserve("A1")));
  const Answer second = reserve("A2");
  advance(1h);
  EXPECT_EQ(state_of(second), "uncertain");
  EXPECT_EQ(releases(second), 0);
}

TEST_F(HoldsOfAnOddProvider, AnExpiryThatIsNoMomentIsNotGuessedAt) {
  declare_undoable("reserve", "send: caller\nhold: /at");
  for (const Json& expiry :
       {Json("2027-01-05T10:00:00"), Json("2027-01-05"), Json(20270105100000), Json(900), Json()}) {
    const Answer held = reserve("A1", Json::object({{"at", expiry}}));
    EXPECT_EQ(state_of(held), "uncertain") << expiry.dump();
    EXPECT_TRUE(contains(held.message, "only held"));
    decide(Verb::resolve, held, {.happened = false});
  }
  EXPECT_EQ(reserve("A1", Json::object({{"at", "2027-01-05T10:00:00-05:00"}})).lapses_at, "2027-01-05T15:00:00.000Z");
}

TEST_F(HoldsOfAnOddProvider, AnIdThatIsANumberFitsAnUndoThatTakesText) {
  declare("parameters: {properties: {order: {type: string}, amount: {}, reason: {}}}", "release");
  declare("send: caller\nhold: 1m\nundo: {tool: release, arguments: {order: \"${outcome.id}\", amount: 1}}", "reserve");
  reserve("A1", Json::object({{"id", 17}}));
  advance(2min);
  EXPECT_EQ(sent, Sent{"release 17"});
}

class HoldsOnTwoNodes : public Holds {
 protected:
  HoldsOnTwoNodes() : Holds(2) {}
};

TEST_F(HoldsOnTwoNodes, AConfirmThatRacesTheLapseHasOneWinner) {
  std::set<bool> winners;
  for (int lead = -5; lead < 15; ++lead) {
    const Answer held = write("reserve", concat("B", lead));
    advance(*parse_time(held.lapses_at) - (world.timeline.now() + world.clock.wall_offset) - Duration(lead));
    Call confirm = confirming(held);
    confirm.arguments.set("order", "confirm " + held.outcome_id);
    const bool is_confirmed = finish(begin(confirm, 1)).answer.ok;
    advance(1min);
    EXPECT_EQ(releases(held), is_confirmed ? 0 : 1);
    winners.insert(is_confirmed);
  }
  EXPECT_EQ(winners.size(), 2);
}

}  // namespace
}  // namespace opledger::testing
