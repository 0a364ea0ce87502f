#pragma once

#include <deque>
#include <map>

#include "json/fields.hpp"
#include "server/server.hpp"

namespace opledger {

struct ShopHabits {
  bool ignores_keys = false;
  Duration read_lag{};  // How long after an object is made it appears in lists.
  Duration latency{};
  Duration hang = 3s;  // How long the faults that hang do so.
};

/// A small provider of refunds, stock reservations, couriers and e-mails that misbehaves on request, and keeps the true
/// counts.
class Shop final : public Handler {
 public:
  Shop(Loop& loop, ShopHabits habits) : loop_(loop), habits_(habits) {}

  Task<ServerResponse> handle(const ServerRequest& request) override;
  [[nodiscard]] ServerResponse refuse(const Error& error) const override;

  /// Each write that comes uses up one. Throws Error for a name that is not a fault's.
  void add_fault(const Field& name);
  /// How many objects an order has, or reservations a product.
  [[nodiscard]] std::size_t effects_on(const std::string& subject) const;
  /// The states of those of one kind, such as "refunds".
  [[nodiscard]] std::vector<std::string> states_of(const std::string& kind, const std::string& subject) const;

 private:
  struct Object {
    Json json;
    Duration made_at;
    std::string kind;
  };
  struct KeyUse {
    std::string body;
    std::optional<ServerResponse> reply;  // Nothing while the first request runs.
  };

  Task<ServerResponse> route(const ServerRequest& request);
  Task<ServerResponse> write(std::string kind, const ServerRequest& request);
  ServerResponse commit(const std::string& kind, Json object, bool is_pending);
  [[nodiscard]] ServerResponse list(const std::string& kind, const Json& query) const;
  [[nodiscard]] ServerResponse stock(const std::string& sku) const;
  [[nodiscard]] std::optional<std::int64_t> in_stock(const std::string& sku) const;
  [[nodiscard]] Json counts() const;
  ServerResponse confirm(Object& reservation);
  void expire_holds();
  Object& find(const std::string& id);

  Loop& loop_;
  ShopHabits habits_;
  std::deque<std::string> faults_;
  std::deque<Object> objects_;
  std::multimap<std::string, std::size_t> by_subject_;
  std::map<std::string, KeyUse> keys_;
  std::multimap<Duration, std::size_t> holds_;  // By when they expire, on the steady clock.
  std::int64_t writes_seen_ = 0;
};

/// A configuration whose tools use the shop at `url`.
[[nodiscard]] std::string shop_configuration(const std::string& url);

}  // namespace opledger
