#include "store/rocks.hpp"

#include <gtest/gtest.h>

#include <iostream>
#include <thread>

#include "record/names.hpp"
#include "storage/faulty_disk.hpp"
#include "storage/folder.hpp"
#include "store/rocks_database.hpp"

namespace opledger::testing {
namespace {

namespace fs = std::filesystem;

// Each transaction adds a record and an event, moves a due entry and counts itself, so that any part missing shows.
Transaction numbered(int number) {
  Transaction transaction{
      .writes = {{concat('o', number), std::string(number * 7919 % 3000, 'v')}, {concat('d', number), "due"}},
      .additions = {{.key = "l1", .count = 1}},
      .events = {std::to_string(number)}};
  if (number > 1) transaction.writes.push_back({concat('d', number - 1), std::nullopt});
  return transaction;
}

class Rocks : public ::testing::Test {
 protected:
  void open(bool repair = false) {
    close();
    store = RocksStore::open(loop, {place, repair, env.get()});
  }
  void close() {
    loop.wait_for_helpers();
    store.reset();
  }
  void TearDown() override { close(); }
  CommitResult commit(int number) { return wait(loop, store->commit(numbered(number))); }

  fs::path log_after_writes() {
    open();
    for (int number = 1; number <= 100; ++number) commit(number);
    close();
    for (const auto& file : fs::directory_iterator(place + "/db")) {
      if (file.path().extension() == ".log" && file.file_size() > 0) return file.path();
    }
    return {};
  }

  void expect_refusal_until_repaired() {
    for (int tries = 0; tries < 2; ++tries) {
      try {
        open();
        ADD_FAILURE() << "a damaged store opened";
      } catch (const Error& error) {
        EXPECT_TRUE(contains(error.what(), "opledger repair")) << error.what();
      }
    }
    open(true);
    EXPECT_THROW(open(), Error) << "a repair that was cut off before the guard went on";
    open(true);
    wait(loop, store->accept_losses());
    open();
    EXPECT_EQ(commit(1000), CommitResult::committed);
  }

  ScratchFolder folder{"/dev/shm"};
  std::string place = folder.path + "/store";
  std::shared_ptr<FaultyDisk> disk = std::make_shared<FaultyDisk>();
  std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(disk);
  IoLoop loop;
  std::unique_ptr<RocksStore> store;
};

void expect_whole(const std::string& image, int acknowledged) {
  const RocksDatabase database({image});
  const Page last = database.scan({.from = "e", .to = "f", .descending = true, .limit = 1});
  const auto kept = last.rows.empty() ? 0 : keys::position_in(last.rows[0].key);
  ASSERT_GE(kept, acknowledged);
  for (int number = 1; number <= kept; ++number)
    ASSERT_EQ(database.get(concat('o', number)).value, numbered(number).writes[0].value);
  EXPECT_FALSE(database.get(concat('o', kept + 1)));
  EXPECT_EQ(database.scan(Range::with_prefix("d")).rows.size(), kept > 0 ? 1 : 0);
  EXPECT_EQ(database.get("l1").value, kept > 0 ? concat(R"({"0":[)", kept, ",0]}") : "");
}

// POWER_CUTS asks for a longer run.
TEST_F(Rocks, APowerCutAtAnySyncLosesNothingThatWasAcknowledged) {
  const char* asked = std::getenv("POWER_CUTS");
  const auto wanted = parse_integer(asked != nullptr ? asked : "150").value_or(0);
  std::mt19937 dice(1);
  std::int64_t cuts = 0;
  for (int round = 0; cuts < wanted && !HasFailure(); ++round) {
    const ScratchFolder scratch(folder.path);
    place = scratch.path + "/store";
    disk = std::make_shared<FaultyDisk>();
    env = rocksdb::NewCompositeEnv(disk);
    std::atomic<int> acknowledged = 0;
    std::vector<std::pair<std::string, int>> images;
    disk->before_sync = [&] {
      images.emplace_back(concat(scratch.path, '/', images.size()), acknowledged);
      disk->copy_after_power_cut(place, images.back().first, dice);
    };
    open();
    for (int step = 1; step <= 60; ++step) {
      std::vector<Future<CommitResult>> together;
      for (int i = 0; i <= (step + round) % 4; ++i) {
        Transaction transaction = numbered(acknowledged + 1 + i);
        transaction.pace = step % 3 == 0 ? Pace::alone : Pace::soon;
        together.push_back(store->commit(std::move(transaction)));
      }
      for (auto& ending : together) acknowledged += wait(loop, std::move(ending)) == CommitResult::committed ? 1 : 0;
      if (step % 25 == 0) wait(loop, store->scrub());
      if (step == 30 + round % 10) open();
    }
    close();
    for (const auto& [image, count] : images) EXPECT_NO_THROW(expect_whole(image, count)) << image;
    cuts += std::ssize(images);
  }
  std::cout << cuts << " power cuts\n";
}

TEST_F(Rocks, TheLoopSyncsOnlyForACommitThatIsAlone) {
  std::atomic<int> syncs_here = 0;
  disk->before_sync = [&, here = std::this_thread::get_id()] {
    syncs_here += std::this_thread::get_id() == here ? 1 : 0;
  };
  open();
  int number = 0;
  const auto syncs_here_for = [&](std::initializer_list<Pace> paces) {
    syncs_here = 0;
    std::vector<Future<CommitResult>> endings;
    for (const Pace pace : paces) {
      Transaction transaction = numbered(++number);
      transaction.pace = pace;
      endings.push_back(store->commit(std::move(transaction)));
    }
    for (auto& ending : endings) EXPECT_EQ(wait(loop, std::move(ending)), CommitResult::committed);
    return syncs_here.load();
  };
  int alone = 0, in_company = 0;
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(syncs_here_for({Pace::soon}), 0);
    alone += syncs_here_for({Pace::alone});
    in_company += syncs_here_for({Pace::alone, Pace::soon});
  }
  // The committer may happen to be awake and take a commit, which leaves the next one alone.
  EXPECT_GT(alone, 4 * in_company);
  close();
  expect_whole(place, number);
}

TEST_F(Rocks, AFullOrFailingDiskIsReportedAndOutlived) {
  open();
  int number = 0;
  for (auto* trouble : {&disk->is_full, &disk->syncs_fail}) {
    ASSERT_EQ(commit(++number), CommitResult::committed);
    *trouble = true;
    EXPECT_EQ(commit(++number), CommitResult::indeterminate);
    EXPECT_FALSE(store->fault().empty());
    EXPECT_THROW(wait(loop, store->get("o1")), Error);
    *trouble = false;
    while (!store->fault().empty()) wait(loop, loop.sleep(20ms));
    if (!wait(loop, store->get(concat('o', number)))) --number;
  }
  close();
  expect_whole(place, number);
}

TEST_F(Rocks, AFlippedByteIsNoticed) {
  std::fstream(log_after_writes(), std::ios::in | std::ios::out | std::ios::binary).seekp(5000).put('!');
  expect_refusal_until_repaired();
}

TEST_F(Rocks, ALogCutShortIsNoticed) {
  const fs::path log = log_after_writes();
  fs::resize_file(log, fs::file_size(log) / 2);
  expect_refusal_until_repaired();
}

TEST_F(Rocks, ZerosInTheLogAreOnlyDamageWhereAWriteWasConfirmed) {
  open();
  for (int number = 1; number <= 100; ++number) commit(number);
  fs::copy(place + "/mark", place + "/confirmed");
  commit(101);
  close();
  const auto zero_the_end = [&] {
    for (const auto& file : fs::directory_iterator(place + "/db")) {
      if (file.path().extension() != ".log" || file.file_size() == 0) continue;
      const auto size = fs::file_size(file.path());
      fs::resize_file(file.path(), size - 100);
      fs::resize_file(file.path(), size + 4096);
    }
  };
  zero_the_end();
  fs::rename(place + "/confirmed", place + "/mark");
  open();
  EXPECT_TRUE(wait(loop, store->get("o100")));
  EXPECT_FALSE(wait(loop, store->get("o101")));

  commit(101);
  close();
  zero_the_end();
  EXPECT_THROW(open(), Error);
}

TEST_F(Rocks, ADeletedLogIsNoticed) {
  fs::remove(log_after_writes());
  expect_refusal_until_repaired();
}

TEST_F(Rocks, ADeletedMarkIsNoticed) {
  log_after_writes();
  fs::remove(place + "/mark");
  expect_refusal_until_repaired();
}

}  // namespace
}  // namespace opledger::testing
