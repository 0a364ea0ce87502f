#include "scenarios/undoing.hpp"

namespace opledger::testing {
namespace {

class UndoingARequest : public Undoable {
 protected:
  UndoingARequest() {
    declare_undoable("book");
    declare("", "email");
  }
};

TEST_F(UndoingARequest, GoesInReverseAndNamesWhatStands) {
  write("book", "A1");
  const Answer email = write("email", "A2");
  write("book", "A3");
  const Json report = undo_request();
  EXPECT_EQ(report["status"], "incomplete");
  EXPECT_TRUE(contains(report["message"].string(), email.operation_id));
  EXPECT_EQ(undo_request(), report);
  EXPECT_EQ(code_of(write("book", "A4")), "request_undone");
  EXPECT_EQ(write("book", "A1").status, Status::reversed);
  EXPECT_EQ(sent, (Sent{"book A1", "email A2", "book A3", "release re_3", "release re_1"}));
}

TEST_F(UndoingARequest, LeavesOtherRequestsAndTenantsAlone) {
  call({.tool = "book", .context = {.request = "r0"}});
  EXPECT_TRUE(write("book").replayed);
  const Call elsewhere{
      .tool = "book", .arguments = order("order: B1"), .context = {.tenant = "other", .request = "r1"}};
  const Answer other = call(elsewhere);
  EXPECT_EQ(undo_request()["operations"], Json::array());
  caller.tenants = {{"default"}};
  EXPECT_THROW(undo({.operation_id = other.operation_id}), Error);
  EXPECT_THROW(undo({.request = "r1", .tenant = "other"}), Error);
  EXPECT_EQ(sent.size(), 2);
}

TEST_F(UndoingARequest, DropsWhatIsUnsentAndSettlesADoubtFirst) {
  declare_undoable("costly", "approval: always");
  write("book", "A1");
  script({Fault::late_commit, Fault::drop_request});
  write("book", "A2", 0s);
  const Answer lost = write("book", "A3", 0s), waiting = write("costly", "A4");
  EXPECT_EQ(undo_request(0s)["status"], "undoing");
  EXPECT_EQ(operation(waiting).error_code, "undone");
  restart();
  advance(1h);
  EXPECT_EQ(operation(lost).error_code, "undone");
  EXPECT_EQ(sent, (Sent{"book A1", "book A2", "book A3", "release re_2", "release re_1"}));
  EXPECT_EQ(undo_request()["status"], "undone");
}

TEST_F(UndoingARequest, FinishesAfterACrashAtAnyMoment) {
  std::set<int> counts;
  for (int moment = 0; moment < 60; ++moment) {
    const std::string request = concat("crash ", moment);
    std::vector<Answer> writes;
    for (const std::string_view leg : {"a", "b"})
      writes.push_back(
          call({.tool = "book", .arguments = order(concat("order: ", leg, moment)), .context = {.request = request}}));
    const Undo asked{.request = request};
    const auto cut = world.ask<Json>(0, [&](Engine& engine) { return opledger::undo(engine, caller, asked); });
    advance(Duration(moment));
    restart();
    advance(10min);
    const bool is_closed =
        code_of(
            call({.tool = "email", .arguments = order(concat("order: c", moment)), .context = {.request = request}})) ==
        "request_undone";
    for (const auto& each : writes) EXPECT_EQ(releases(each), is_closed ? 1 : 0) << moment;
    counts.insert(releases(writes[0]));
  }
  EXPECT_EQ(counts.size(), 2);
}

TEST_F(UndoingARequest, AFailedUndoHoldsUpTheRestUntilAPersonDecides) {
  const std::vector writes{write("book", "A1"), write("book", "A2"), write("book", "A3"), write("book", "A4")};
  script({Fault::refuse, Fault::none, Fault::refuse, Fault::refuse});
  EXPECT_EQ(undo_request()["status"], "needs_review");
  advance(1h);
  EXPECT_EQ(undo_request()["status"], "needs_review");
  EXPECT_EQ(sent.size(), 5);
  EXPECT_TRUE(undo({.operation_id = writes[3].operation_id})["ok"].is_true());
  advance(1s);
  EXPECT_EQ(decide(Verb::resolve, writes[2], {.happened = false}).status, Status::reversed);
  advance(1s);
  EXPECT_EQ(decide(Verb::resolve, writes[1], {.happened = true}).status, Status::succeeded);
  EXPECT_EQ(undo_request()["status"], "incomplete");
  EXPECT_EQ((std::vector{releases(writes[0]), releases(writes[1]), releases(writes[2]), releases(writes[3])}),
            (std::vector{1, 0, 0, 1}));
}

TEST_F(UndoingARequest, AnUndoNeedsItsToolsApprovalFromSomeoneElse) {
  declare("approval: always", "release");
  const Answer booked = write("book");
  const Json report = undo_request();
  EXPECT_EQ(report["status"], "undoing");
  const Answer release{.operation_id = report.at("/operations/0/undo/operation_id").string()};
  const Caller operator_ = std::exchange(person, caller);
  EXPECT_EQ(code_of(decide(Verb::approve, release)), "forbidden");
  person = operator_;
  decide(Verb::deny, release);
  advance(1s);
  EXPECT_EQ(operation(booked).outstanding(), Outstanding::undo_failed);
  EXPECT_EQ(releases(booked), 0);
}

TEST_F(UndoingARequest, AnUndoWaitsForItsResourceAndBlocksNobodyAfterwards) {
  const std::string on_shelf = concat(with_lookup, "resource: shelf");
  declare(on_shelf, "release");
  declare(on_shelf, "count");
  const Answer booked = write("book");
  script({Fault::drop_request});
  call({.tool = "count", .arguments = order("order: C1"), .wait = 0s});
  undo_request(1min);
  EXPECT_EQ(releases(booked), 0);
  advance(2min);
  EXPECT_EQ(releases(booked), 1);
  EXPECT_TRUE(call({.tool = "count", .arguments = order("order: C2")}).ok);
}

TEST_F(UndoingARequest, TwoWritesWithOneUndoGoToAPerson) {
  declare("undo: {tool: release, arguments: {order: all, amount: 0}}", "book");
  const Answer first = write("book", "A1");
  write("book", "A2");
  EXPECT_EQ(undo_request()["status"], "needs_review");
  EXPECT_EQ(status_of(first), Status::succeeded);
  EXPECT_EQ(world.provider.count("all"), 1);
}

TEST_F(UndoingARequest, TheSameUndoOfALaterWriteIsSentAgain) {
  declare(R"(undo: {tool: release, arguments: {order: "of ${args.order}", amount: 0}})", "book");
  for (int round = 0; round < 2; ++round)
    EXPECT_TRUE(undo({.operation_id = call({.tool = "book"}).operation_id})["ok"].is_true());
  EXPECT_EQ(world.provider.count("of A1"), 2);
}

TEST_F(UndoingARequest, ACallersEqualUndoIsNotSentAgain) {
  const Answer booked = write("book");
  call({.tool = "release", .arguments = order("{order: re_1, of: re_1, amount: 0}")});
  EXPECT_TRUE(undo_request()["ok"].is_true());
  EXPECT_EQ(releases(booked), 1);
}

TEST_F(UndoingARequest, AMissingUndoToolIsWaitedForAndThenGoesToAPerson) {
  declare("undo: {tool: later, arguments: {order: x}}", "book");
  const Answer booked = write("book");
  EXPECT_EQ(undo_request()["status"], "undoing");
  advance(20min);
  EXPECT_EQ(operation(booked).outstanding(), Outstanding::undo_failed);
}

}  // namespace
}  // namespace opledger::testing
