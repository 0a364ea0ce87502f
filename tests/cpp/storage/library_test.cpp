#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>

#include "opledger/opledger.hpp"
#include "storage/folder.hpp"

namespace opledger::testing {
namespace {

class Library : public ::testing::Test {
 protected:
  Ledger open_with(Functions functions, Provider provider = {}, Duration timeout = 20s) {
    return open(Config{.store = folder.path,
                       .tools = {{.name = "pay",
                                  .identity = {"id"},
                                  .timeout = timeout,
                                  .provider = provider,
                                  .functions = std::move(functions)}}});
  }

  ScratchFolder folder;
  std::atomic<int> runs = 0;
  const Functions counting{.send = [this](const Op&) { return Verdict::succeeded(concat("p", ++runs)); }};
  const Call pay{.tool = "pay", .arguments = R"({"id": 1})"};
};

TEST_F(Library, ManyThreadsCauseOneEffectThatOutlivesTheLedger) {
  {
    Ledger ledger = open_with(counting);
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int i = 0; i < 16; ++i) threads.emplace_back([&] { EXPECT_EQ(ledger.call(pay).outcome_id, "p1"); });
    EXPECT_EQ(ledger.call_async(pay).get().outcome_id, "p1");
    EXPECT_THROW((void)open_with(counting), Error);
  }
  EXPECT_TRUE(open_with(counting).call(pay).replayed);
  EXPECT_EQ(runs, 1);
}

TEST_F(Library, AnExceptionIsADoubtThatAnOperatorSettles) {
  Ledger ledger = open_with({.send = [](const Op&) -> Verdict { throw std::runtime_error("lost \xff"); }});
  const Answer answer = ledger.call(pay);
  EXPECT_EQ(answer.status, Status::needs_review);
  EXPECT_TRUE(ledger.resolve(answer.operation_id, {.happened = true, .outcome_id = "p9", .note = "seen"}).ok);
  EXPECT_EQ(ledger.list({.outcome_id = "p9"})["operations"].items().size(), 1);
  EXPECT_TRUE(ledger.verify()["ok"].is_true());
}

TEST_F(Library, AnErrorUndoesEachItemOfItsRequest) {
  std::vector<std::string> returned;
  const auto give_back = [&](const Op& op) {
    returned.push_back(op.arguments["id"].text());
    return Verdict::succeeded();
  };
  Ledger ledger =
      open(Config{.store = folder.path,
                  .tools = {{.name = "pay",
                             .parameters = "properties: {id: {type: array}}",
                             .identity = {"id"},
                             .more = R"({each: id, undo: {tool: give_back, arguments: {id: "${args.id}"}}})",
                             .functions = counting},
                            {.name = "give_back", .identity = {"id"}, .functions = {.send = give_back}}}});
  const Context context{.request = "r1"};
  const auto work = [&] {
    EXPECT_EQ(ledger.call({.tool = "pay", .arguments = R"({"id": [1, 2]})", .context = context}).items.size(), 2);
    throw std::domain_error("No courier.");
  };
  EXPECT_THROW(ledger.undo_on_error(context, work), std::domain_error);
  EXPECT_EQ(returned, (std::vector<std::string>{"2", "1"}));
  EXPECT_TRUE(ledger.undo({.request = "r1"})["ok"].is_true());
}

TEST_F(Library, AWatchedFunctionRunsEachTimeAndIsReportedOn) {
  Ledger ledger =
      open(Config{.store = folder.path,
                  .tools = {{.name = "pay", .identity = {"id"}, .more = "watch: true", .functions = counting}}});
  for (int i = 0; i < 2; ++i) EXPECT_FALSE(ledger.call({.tool = "pay", .arguments = R"({"id": 1})"}).replayed);
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(ledger.report().at("/tools/pay/replayed").integer(), 1);
}

TEST_F(Library, AFunctionPastItsTimeoutIsNotStartedAgainWhileItRuns) {
  std::latch looked_often(1);
  std::atomic<int> lookups = 0;
  const auto send = [&](const Op&) {
    ++runs;
    looked_often.wait();
    return Verdict::succeeded("p1");
  };
  const auto lookup = [&](const Op&) {
    if (++lookups == 4) looked_often.count_down();
    return std::vector<Verdict>();
  };
  Ledger ledger = open_with({send, lookup}, {.key_lifetime = 1h, .commit_within = 1ms}, 1s);
  EXPECT_EQ(ledger.call(pay).outcome_id, "p1");
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace opledger::testing
