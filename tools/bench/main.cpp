#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <semaphore>

#include "base/text.hpp"
#include "opledger/opledger.hpp"
#include "rig.hpp"

namespace opledger::bench {
namespace {

Ledger open_library(const Rig& rig) {
  const auto send = [](const Op& op) {
    return Verdict::succeeded("re_" + op.arguments["order"].string(), Json::object({{"amount", 100}}));
  };
  return open(Config{.store = rig.folder + "/store",
                     .tools = {{.name = "refund",
                                .identity = {"order"},
                                .resource = "order:${args.order}",
                                .more = R"(amount: "${args.amount}")",
                                .functions = {.send = send}}}});
}

// Every filter that an auditor can use gets a value. Gives calls a second.
double fill(Ledger& ledger, std::int64_t from, std::int64_t to, int at_once) {
  std::counting_semaphore<> room(at_once);
  const double began = milliseconds();
  for (std::int64_t i = from; i < to; ++i) {
    room.acquire();
    ledger.call_async({.tool = "refund",
                       .arguments = Json::object({{"order", concat("old", i)}, {"amount", 100}}),
                       .call_id = concat("call_", i),
                       .context = {.actor = concat("u_", i / 100), .request = concat("req_", i)}},
                      [&](const Answer& answer) {
                        require(answer.ok, "a call succeeds");
                        room.release();
                      });
  }
  for (int i = 0; i < at_once; ++i) room.acquire();
  return static_cast<double>(to - from) * 1000 / (milliseconds() - began);
}

Latencies all_succeeded(Latencies latencies) {
  require(latencies.statuses[200] == std::ssize(latencies.each), "every request succeeds");
  return latencies;
}

void disk(Rig& rig) {
  const int file = creat((rig.folder + "/syncs").c_str(), 0600);
  const std::string record(512, 'x');
  const double began = milliseconds();
  for (int i = 0; i < 2000; ++i)
    require(write(file, record.data(), record.size()) > 0 && fdatasync(file) == 0, "a sync");
  report("disk: append and fdatasync", (milliseconds() - began) / 2000, "ms");
  close(file);
}

void library(Rig& rig) {
  Ledger ledger = open_library(rig);
  report("library: one write at a time", 1000 / fill(ledger, 0, 2000, 1), "ms");
  report("library: new writes, 64 at once", fill(ledger, 2000, 60'000, 64), "/s");
  report("library: replays, 64 at once", fill(ledger, 0, 60'000, 64), "/s");
}

void server(Rig& rig) {
  rig.start();
  report("server: p50, 1 connection", all_succeeded(rig.measure(1, 2000, rig.calls("refund", "one"))).percentile(0.5),
         "ms");
  Latencies writes = all_succeeded(rig.measure(64, 40'000, rig.calls("refund", "many")));
  report("server: new writes, 64 connections", writes.per_second(), "/s");
  report("server: their p99", writes.percentile(0.99), "ms");
  report("server: replays, 64 connections",
         all_succeeded(rig.measure(64, 40'000, rig.calls("refund", "many"))).per_second(), "/s");
  report("server: memory", rig.server_status("VmRSS") / 1024, "MiB");
}

void queries(Rig& rig, const std::string& at) {
  for (const char* filter :
       {"tenant=default", "tool=refund", "status=succeeded", "status=needs_review", "resource=order:old777",
        "actor=u_77", "request=req_777", "call_id=call_777", "outcome_id=re_old777", "since=24h"}) {
    const auto page = [&](std::int64_t) { return rig.get(concat("/v1/operations?", filter)); };
    report(concat(at, "first page of ", filter), all_succeeded(rig.measure(1, 41, page)).percentile(0.5), "ms");
  }
  const auto day_totals = [&](std::int64_t) { return rig.get("/v1/totals?by=day,status"); };
  report(at + "totals by day", all_succeeded(rig.measure(1, 11, day_totals)).percentile(0.5), "ms");
  rig.stop();
  report(at + "peak memory of export", rig.run_command({"export"}), "MiB");
  report(at + "peak memory of verify", rig.run_command({"verify"}), "MiB");
}

void under_load(Rig& rig, const std::string& at, std::int64_t stored, double start_up) {
  report(at + "start-up", start_up, "ms");
  double bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(rig.folder + "/store"))
    bytes += file.path().extension() == ".sst" ? static_cast<double>(file.file_size()) : 0;
  report(at + "disk for each operation", bytes / static_cast<double>(stored), "bytes");
  const auto old = [call = rig.calls("refund", "old"), stored](std::int64_t number) {
    return call(number * 7919 % stored);
  };
  report(at + "replay of an old operation, p50", all_succeeded(rig.measure(1, 1000, old)).percentile(0.5), "ms");
  report(at + "new writes, 64 connections",
         all_succeeded(rig.measure(64, 50'000, rig.calls("refund", at))).per_second(), "/s");
  report(at + "memory", rig.server_status("VmRSS") / 1024, "MiB");
}

void grow(Rig& rig, std::initializer_list<std::int64_t> sizes) {
  std::int64_t stored = 0;
  for (const std::int64_t size : sizes) {
    {
      Ledger ledger = open_library(rig);
      fill(ledger, std::exchange(stored, size), size, 512);
      (void)ledger.list();
    }
    // The first start replays the log, whose length depends on where the filling happened to stop.
    rig.start();
    rig.stop();
    const double start_up = rig.start();
    const std::string at = concat(size, " stored: ");
    size % 3 == 0 ? under_load(rig, at, size, start_up) : queries(rig, at);
    rig.stop();
  }
}

void slow_providers(Rig& rig) {
  rig.start();
  report("slow: a fast tool's usual p99",
         all_succeeded(rig.measure(8, 5000, rig.calls("refund", "usual"))).percentile(0.99), "ms");
  const double threads = rig.server_status("Threads");
  rig.measure(64, 5000, rig.calls("slow", "s", Json::object({{"wait", "0s"}})));
  while (rig.open_at_provider < 5000 && rig.most_open_at_provider == rig.open_at_provider) rig.pause(10ms);
  report("slow: attempts in flight", rig.open_at_provider, "");
  report("slow: the fast tool's p99 beside them",
         all_succeeded(rig.measure(8, 5000, rig.calls("refund", "beside"))).percentile(0.99), "ms");
  report("slow: attempts still in flight after that", rig.open_at_provider, "");
  report("slow: threads added", rig.server_status("Threads") - threads, "");
}

void bad_day(Rig& rig) {
  const Json carries_id = Json::parse(R"({"tools": {"broken": {"send": {"http": {"json": "${op.id}"}}}}})");
  rig.start(carries_id);
  rig.measure(64, 100'000, rig.calls("broken", "b"));
  report("bad day: operations in doubt",
         static_cast<double>(*rig.fetch("/v1/status")["unsettled"]["needs_review"].integer()), "");
  rig.stop();
  Json rescued = carries_id;
  rescued.find("tools")->find("broken")->set(
      "lookup", Json::object({{"http", Json::object({{"url", rig.provider_url + "/find?id=${op.id}"}})}}));
  const double began = milliseconds();
  rig.start(rescued);
  all_succeeded(rig.measure(1, 1, rig.calls("refund", "first")));
  report("bad day: from the restart to the first new write", milliseconds() - began, "ms");
  report("bad day: p99 of new writes during recovery",
         all_succeeded(rig.measure(1, 200, rig.calls("refund", "new"))).percentile(0.99), "ms");
  while (rig.fetch("/v1/status")["unsettled"]["needs_review"].integer() > 0) rig.pause(2s);
  report("bad day: all settled after", (milliseconds() - began) / 1000, "s");
  report("bad day: most lookups at once (the cap is 50)", rig.most_open_at_provider, "");
}

void overload(Rig& rig) {
  rig.start();
  Scope scope;
  const auto waiting = scope.start(rig.load(5100, 5100, rig.calls("narrow", "w")));
  while (rig.fetch("/v1/status")["waiting"].integer() < 5000) rig.pause(100ms);
  const double memory = rig.server_status("VmRSS");
  Latencies more = rig.measure(64, 30'000, rig.calls("narrow", "m", Json::object({{"wait", "0s"}})));
  report("overload: of 30,000 more calls, refused as overloaded", static_cast<double>(more.statuses[503]), "");
  report("overload: their p99", more.percentile(0.99), "ms");
  report("overload: memory with the queue full", memory / 1024, "MiB");
  report("overload: memory after the refusals", rig.server_status("VmRSS") / 1024, "MiB");
}

void size(Rig& rig) {
  rig.start();
  for (const int fields : {200, 2000, 20'000}) {
    Json arguments = Json::object();
    for (int i = 0; i < fields; ++i) arguments.add(concat("field_", i), concat("some text about item ", i));
    const auto calls = rig.calls("refund", std::to_string(fields),
                                 Json::object({{"arguments", Json::object({{"details", arguments}})}}));
    report(concat("size: p50 with ", arguments.dump().size() / 1000, " KB of arguments"),
           all_succeeded(rig.measure(1, 40, calls)).percentile(0.5), "ms");
  }
}

}  // namespace
}  // namespace opledger::bench

int main(int count, char** words) {
  using namespace opledger::bench;
  std::signal(SIGPIPE, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  const std::vector<std::pair<std::string, std::function<void(Rig&)>>> all{
      {"disk", disk},
      {"library", library},
      {"server", server},
      {"slow", slow_providers},
      {"bad-day", bad_day},
      {"overload", overload},
      {"size", size},
      {"queries", [](Rig& rig) { grow(rig, {100'000, 1'000'000}); }},
      {"growth", [](Rig& rig) { grow(rig, {300'000, 3'000'000}); }}};
  const std::vector<std::string> wanted(words + 1, words + count);
  int ran = 0;
  for (const auto& [name, run] : all) {
    if (!wanted.empty() && !opledger::contains(wanted, name)) continue;
    Rig rig;
    run(rig);
    ++ran;
  }
  if (ran == 0) std::cerr << "The benchmarks are: disk library server slow bad-day overload size queries growth\n";
  return ran == 0 ? 2 : 0;
}
