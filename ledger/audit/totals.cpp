#include "audit/totals.hpp"

#include "audit/listing.hpp"
#include "json/text.hpp"
#include "tool/money.hpp"

namespace opledger {
namespace {

struct Traits {
  Duration opened_at;
  std::string tenant, tool, currency, status, unit;
};

class Grouper {
 public:
  Grouper(const Catalog& catalog, std::vector<std::string> by) : catalog_(catalog), by_(std::move(by)) {
    if (by_.empty()) by_ = {"tool", "status"};
    if (!contains(by_, "currency")) by_.emplace_back("currency");
    for (const auto& name : by_) (void)value_of({}, name);
  }

  void add(const Traits& traits, const Tally& tally) {
    std::vector<std::string> values;
    values.reserve(by_.size());
    for (const auto& name : by_) values.push_back(value_of(traits, name));
    Group& group = groups_[values];
    group.tally.add(tally);
    if (group.currency.empty() || traits.currency < group.currency) group.currency = traits.currency;
    // Tools may count in different units, so the money is added up apart from the amounts.
    const auto money =
        Money::of(tally.amount, traits.unit, traits.currency, *catalog_.tool_of(traits.tool, traits.tenant));
    if (tally.count == 0) {
      group.no_money = money;
      return;
    }
    if (!money || (group.money && group.money->is_minor != money->is_minor)) group.is_all_money = false;
    if (money) group.money = Money{money->value + group.money.value_or(Money()).value, money->is_minor};
  }

  [[nodiscard]] Json rows() const {
    Json rows = Json::array();
    for (const auto& [values, group] : groups_) {
      const Tally& tally = group.tally;
      if (tally.count == 0 && tally.replays == 0) continue;
      Json row;
      for (std::size_t i = 0; i < by_.size(); ++i) {
        const std::string& value = by_[i] == "currency" ? group.currency : values[i];
        row.set(by_[i], value.empty() ? Json() : Json(value));
      }
      row.set("count", tally.count);
      row.set("amount", Json::number(tally.amount.text()));
      const auto& money = tally.count == 0 ? group.no_money : group.money;
      if (money && group.is_all_money) row.set("amount_text", money->text(group.currency));
      row.set("replays", tally.replays);
      rows.push(std::move(row));
    }
    return rows;
  }

 private:
  struct Group {
    Tally tally;
    std::string currency;                  // One of its spellings.
    std::optional<Money> money, no_money;  // The latter is for a row that has only replays.
    bool is_all_money = true;
  };

  static std::string value_of(const Traits& traits, std::string_view name) {
    if (name == "tenant") return traits.tenant;
    if (name == "tool") return traits.tool;
    if (name == "currency") return lowercase(traits.currency);
    if (name == "status") return traits.status;
    if (name == "day") return format_time(traits.opened_at).substr(0, 10);
    if (name == "hour") return format_time(traits.opened_at).substr(0, 13) + ":00:00Z";
    throw Error(Code::bad_request, concat("Totals cannot be grouped by \"", excerpt(name, 40),
                                          "\". Use tool, tenant, currency, status, day or hour."));
  }

  const Catalog& catalog_;
  std::vector<std::string> by_;
  std::map<std::vector<std::string>, Group> groups_;
};

Task<> add_one_by_one(Engine& engine, const Caller& caller, Filter filter, Grouper& grouper) {
  Listing listing(engine, caller, std::move(filter));
  for (auto op = co_await listing.next(); op; op = co_await listing.next()) {
    const Tally tally{.count = 1, .replays = op->replays, .amount = Decimal::parse(op->amount).value_or(Decimal())};
    grouper.add({op->opened_at(), op->tenant, op->tool, op->currency, std::string(name_of(op->status)), op->unit},
                tally);
  }
}

Task<> add_whole_hours(Engine& engine, const Caller& caller, const Filter& filter, Duration from, Duration to,
                       Grouper& grouper) {
  const Range hours{.from = total_prefix(from), .to = total_prefix(to), .limit = 2048};
  Rows rows(engine.store(), hours);
  while (const Row* row = co_await rows.next()) {
    const Json group = parse_stored(std::string_view(row->key).substr(hours.from.size()));
    const Traits traits{1h * keys::position_in(row->key.substr(0, hours.from.size())),
                        group.at("/0").string(),
                        group.at("/1").string(),
                        group.at("/2").string(),
                        group.at("/3").string(),
                        group.at("/4").string()};
    if (caller.covers(traits.tenant) && (filter.tenant.empty() || filter.tenant == traits.tenant) &&
        (filter.tool.empty() || engine.catalog().is_same_tool(traits.tool, filter.tool, traits.tenant)) &&
        (!filter.status || name_of(*filter.status) == traits.status)) {
      grouper.add(traits, Tally::decode(row->value));
    }
  }
}

}  // namespace

Task<Json> totals(Engine& engine, const Caller& caller, Filter filter, std::vector<std::string> by) {
  Grouper grouper(engine.catalog(), std::move(by));
  if (!filter.tenant.empty()) filter.tenant = caller.tenant_for({.tenant = filter.tenant});
  filter.cursor.clear();
  Sealer sealer(engine);
  co_await sealer.catch_up();

  const Duration since = std::max(filter.since.value_or(0ms), 0ms);
  const Duration until = filter.until.value_or(4 * duration_max);
  const Duration first_hour = std::chrono::ceil<std::chrono::hours>(since);
  const Duration last_hour = std::chrono::floor<std::chrono::hours>(until);
  const bool is_coarse = !filter.watched && (filter.resource + filter.actor + filter.request + filter.call_id +
                                             filter.outcome_id + filter.outstanding)
                                                .empty();
  if (is_coarse && first_hour < last_hour) {
    co_await add_whole_hours(engine, caller, filter, first_hour, last_hour, grouper);
    Filter early = filter;
    early.until = first_hour;
    co_await add_one_by_one(engine, caller, early, grouper);
    filter.since = last_hour;
  }
  co_await add_one_by_one(engine, caller, filter, grouper);
  co_return Json::object({{"totals", grouper.rows()}});
}

}  // namespace opledger
