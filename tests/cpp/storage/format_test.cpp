// tests/cpp/storage/format-1.tsv is a store as format 1 wrote it, with operations in every state. Every later version
// must open it whole. Never regenerate it.

#include <fstream>
#include <set>

#include "audit/history.hpp"
#include "audit/listing.hpp"
#include "scenarios/scenario.hpp"

namespace opledger::testing {
namespace {

class Format : public Scenario {
 protected:
  void declare_tools() {
    declare("{resource: '${args.order}', approval: {above: 900}, limits: [{per: tenant, max_count: 50, within: 1h}]}");
    declare(with_lookup, "looked_up");
    declare(R"(undoes: {tool: refund, outcome_id: "${args.order}"})", "cancel");
  }
};

TEST_F(Format, OneOpensWhole) {
  std::ifstream file(OPLEDGER_TESTS_FOLDER "/storage/format-1.tsv");
  for (std::string key, value; std::getline(file, key, '\t') && std::getline(file, value);) {
    world.disk.records[key] = value;
    if (key[0] == keys::event) world.disk.last_event = keys::position_in(key);
  }
  std::set<Status> states;
  for (const auto& [key, value] : world.disk.records) {
    if (key[0] == keys::operation) states.insert(decode_operation(value).status);
  }
  ASSERT_EQ(states.size(), 10);

  advance(10min);
  world.reboot();
  declare_tools();
  EXPECT_TRUE(run<Json>([](Engine& engine) { return verify_store(engine, ""); })["ok"].is_true());
  EXPECT_EQ(run<Json>([&](Engine& engine) { return list_operations(engine, person, {.actor = "u_31"}); })["operations"]
                .items()
                .size(),
            1);
  EXPECT_EQ(refund().outcome_id, "re_1");
  EXPECT_EQ(refund("order: erased").outcome_id, "re_2");
  EXPECT_EQ(code_of(refund("{order: erased, amount: 1}")), "conflict");
  EXPECT_EQ(refund("order: cut off").status, Status::needs_review);
}

}  // namespace
}  // namespace opledger::testing
