// Reserves stock through a C++ function whose reply gets lost. The ledger finds the reservation; it makes no second.

#include <filesystem>
#include <iostream>
#include <map>
#include <mutex>
#include <opledger/opledger.hpp>

using namespace std::chrono_literals;
using opledger::Op;
using opledger::Verdict;

int main() {
  // A stand-in for a warehouse's SDK: reservation ids by the reference that they were made with.
  std::multimap<std::string, std::string> warehouse;
  std::mutex mutex;

  const auto reserve = [&](const Op& op) -> Verdict {
    const std::lock_guard lock(mutex);
    warehouse.emplace(op.id, "rs_" + std::to_string(warehouse.size() + 1));
    throw std::runtime_error("connection reset");  // It happened, and we never heard.
  };
  const auto find = [&](const Op& op) {
    const std::lock_guard lock(mutex);
    std::vector<Verdict> found;
    for (auto [entry, end] = warehouse.equal_range(op.id); entry != end; ++entry)
      found.push_back(Verdict::succeeded(entry->second));
    return found;
  };

  std::string store = std::filesystem::temp_directory_path() / "reservations-XXXXXX";
  if (mkdtemp(store.data()) == nullptr) return 1;
  {
    auto ledger = opledger::open(
        {.store = store,
         .tools = {
             {.name = "reserve_stock",
              .parameters =
                  "{type: object, properties: {order: {type: string}, sku: {type: string}, quantity: {type: integer}}}",
              .identity = {"order", "sku"},
              .provider = {.commit_within = 30s},
              .functions = {.send = reserve, .lookup = find}}}});
    for (const char* call_id : {"call_1", "call_2"}) {
      const opledger::Answer answer = ledger.call({.tool = "reserve_stock",
                                                   .arguments = R"({"order": "A1024", "sku": "SKU-17", "quantity": 2})",
                                                   .call_id = call_id});
      std::cout << call_id << ": " << answer.to_json().dump() << '\n';
      if (answer.outcome_id != "rs_1") return 1;
    }
  }
  std::filesystem::remove_all(store);
  std::cout << "The warehouse has " << warehouse.size() << " reservation.\n";
  return warehouse.size() == 1 ? 0 : 1;
}
