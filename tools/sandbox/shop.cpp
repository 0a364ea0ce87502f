#include "shop.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "json/fields.hpp"

namespace opledger {

std::vector<EmbeddedFile> sandbox_files();

namespace {

constexpr std::size_t page_size = 20;

ServerResponse problem(int status, std::string_view code, std::string_view message) {
  return json_response(Json::object({{"error", Json::object({{"code", code}, {"message", message}})}}), status);
}

ServerResponse dropped() { return {.status = 0}; }

const std::map<std::string, std::string_view> id_prefixes{
    {"refunds", "re_"}, {"reservations", "rs_"}, {"couriers", "co_"}, {"emails", "em_"}};

std::string_view subject_key(std::string_view kind) { return kind == "reservations" ? "sku" : "order"; }

}  // namespace

void Shop::add_fault(const Field& name) {
  faults_.push_back(name.one_of({"none", "drop_before", "drop_after", "hang_before", "hang_after", "late_commit",
                                 "http500_before", "http500_after", "http429", "http400", "pending"}));
}

std::size_t Shop::effects_on(const std::string& subject) const { return by_subject_.count(subject); }

std::vector<std::string> Shop::states_of(const std::string& kind, const std::string& subject) const {
  std::vector<std::string> states;
  for (auto [entry, last] = by_subject_.equal_range(subject); entry != last; ++entry) {
    if (const Object& object = objects_[entry->second]; object.kind == kind)
      states.push_back(object.json["status"].string());
  }
  return states;
}

ServerResponse Shop::refuse(const Error& error) const {
  return problem(error.code() == Code::not_found ? 404 : 400, name_of(error.code()), error.what());
}

Task<ServerResponse> Shop::handle(const ServerRequest& request) {
  try {
    co_return co_await route(request);
  } catch (const Error& error) {
    co_return refuse(error);
  }
}

Task<ServerResponse> Shop::route(const ServerRequest& request) {
  const auto path = request.segments();
  const std::string what = concat(request.method, " /", path.empty() ? "" : path[0], path.size() > 1 ? "/*" : "",
                                  path.size() > 2 ? "/" + path[2] : "");
  expire_holds();
  if (!path.empty() && id_prefixes.contains(path[0])) {
    if (what == "POST /" + path[0]) co_return co_await write(path[0], request);
    if (what == "GET /" + path[0]) co_return list(path[0], request.query());
    if (what == concat("GET /", path[0], "/*")) co_return json_response(find(path[1]).json);
  }
  if (what == "POST /reservations/*/confirm") co_return confirm(find(path[1]));
  if (what == "GET /stock/*") co_return stock(path[1]);
  if (what == "GET /counts") co_return json_response(counts());
  if (what == "POST /reservations/*/cancel" || what == "POST /couriers/*/cancel" ||
      what == "POST /refunds/*/succeeded" || what == "POST /refunds/*/failed") {
    find(path[1]).json.set("status", path[2] == "cancel" ? "cancelled" : path[2]);
    co_return json_response(find(path[1]).json);
  }
  if (what == "POST /faults") {
    const Json body = Json::parse(request.body);
    for (const auto& name : Field(body).required("faults").list()) add_fault(name);
    co_return json_response(Json::object({{"waiting", faults_.size()}}));
  }
  throw Error(Code::not_found,
              "The shop has /refunds, /reservations, /couriers, /emails, /stock/SKU, /faults and /counts.");
}

Task<ServerResponse> Shop::write(std::string kind, const ServerRequest& request) {
  ++writes_seen_;
  Json object = Json::parse(request.body);
  (void)Field(object).required(subject_key(kind)).text();
  (void)Field(object)["hold"].duration();
  const std::string fault = faults_.empty() ? "none" : faults_.front();
  if (!faults_.empty()) faults_.pop_front();
  if (fault == "http400" || fault == "http429")
    co_return problem(fault == "http400" ? 400 : 429, fault, "The shop was told to refuse this request.");
  if (fault == "http500_before") co_return problem(500, "internal", "The shop broke down.");
  if (fault == "hang_before") co_await loop_.sleep(habits_.hang);
  if (fault.ends_with("_before")) co_return dropped();

  const auto key = habits_.ignores_keys ? std::nullopt : find_header(request.headers, "idempotency-key");
  if (const auto known = key ? keys_.find(*key) : keys_.end(); known != keys_.end()) {
    if (known->second.body != request.body)
      co_return problem(409, "key_reused", "That key was used for another request.");
    co_return known->second.reply.value_or(
        problem(409, "key_in_use", "The first request with that key is still running."));
  }
  if (key) keys_[*key].body = request.body;
  if (const Duration delay = fault == "late_commit" ? habits_.hang : habits_.latency; delay > 0ms)
    co_await loop_.sleep(delay);
  ServerResponse reply = commit(kind, std::move(object), fault == "pending");
  if (key) keys_[*key].reply = reply;
  if (fault == "hang_after") co_await loop_.sleep(habits_.hang);
  if (fault == "http500_after") co_return problem(500, "internal", "The shop broke down.");
  co_return fault.ends_with("_after") || fault == "late_commit" ? dropped() : reply;
}

ServerResponse Shop::commit(const std::string& kind, Json object, bool is_pending) {
  const std::string subject = object[subject_key(kind)].text();
  if (kind == "reservations" && in_stock(subject) < object["quantity"].integer().value_or(1))
    return problem(422, "out_of_stock", "There are not that many in stock.");
  object.set("id", concat(id_prefixes.at(kind), objects_.size() + 1));
  object.set("status", is_pending ? "pending" : "succeeded");
  object.set("created_at", format_time(loop_.now().wall));
  if (const auto hold = Field(object)["hold"].duration(); hold && kind == "reservations") {
    object.set("expires_at", format_time(loop_.now().wall + *hold));
    holds_.emplace(loop_.now().steady + *hold, objects_.size());
  }
  by_subject_.emplace(subject, objects_.size());
  return json_response(objects_.emplace_back(Object{std::move(object), loop_.now().steady, kind}).json);
}

ServerResponse Shop::confirm(Object& reservation) {
  Json& json = reservation.json;
  if (json["status"].is("cancelled") || json["status"].is("expired"))
    return problem(410, json["status"].string(), "The reservation is gone.");
  json.erase("expires_at");
  return json_response(json);
}

void Shop::expire_holds() {
  for (; !holds_.empty() && holds_.begin()->first <= loop_.now().steady; holds_.erase(holds_.begin())) {
    Json& json = objects_[holds_.begin()->second].json;
    if (!json["expires_at"].is_null() && !json["status"].is("cancelled")) json.set("status", "expired");
  }
}

Shop::Object& Shop::find(const std::string& id) {
  const auto number = parse_integer(std::string_view(id).substr(id.find('_') + 1)).value_or(0);
  if (number < 1 || number > std::ssize(objects_) || !objects_[number - 1].json["id"].is(id))
    throw Error(Code::not_found, "The shop has no such object.");
  return objects_[number - 1];
}

ServerResponse Shop::list(const std::string& kind, const Json& query) const {
  const std::string& after = query["starting_after"].string();
  const std::size_t first = parse_integer(std::string_view(after).substr(after.find('_') + 1)).value_or(0);
  Json data = Json::array();
  const auto consider = [&](std::size_t index) {
    const Object& object = objects_[index];
    if (index >= first && object.kind == kind && object.made_at + habits_.read_lag <= loop_.now().steady &&
        object.json["created_at"].string() >= query["since"].string()) {
      data.push(object.json);
    }
    return data.items().size() <= page_size;
  };
  if (const Json& subject = query[subject_key(kind)]; subject.is_string()) {
    for (auto [entry, last] = by_subject_.equal_range(subject.string()); entry != last && consider(entry->second);)
      ++entry;
  } else {
    for (std::size_t index = first; index < objects_.size() && consider(index);) ++index;
  }
  const bool has_more = data.items().size() > page_size;
  if (has_more) data.edit_items().pop_back();
  return json_response(Json::object({{"data", data}, {"has_more", has_more}}));
}

std::optional<std::int64_t> Shop::in_stock(const std::string& sku) const {
  if (!sku.starts_with("SKU-") || sku == "SKU-99") return std::nullopt;
  std::int64_t left = sku == "SKU-17" ? 8 : sku == "SKU-28" ? 0 : 1000;
  for (auto [entry, last] = by_subject_.equal_range(sku); entry != last; ++entry) {
    const Json& reservation = objects_[entry->second].json;
    if (!reservation["status"].is("cancelled") && !reservation["status"].is("expired"))
      left -= reservation["quantity"].integer().value_or(1);
  }
  return left;
}

ServerResponse Shop::stock(const std::string& sku) const {
  const auto left = in_stock(sku);
  return left ? json_response(Json::object({{"sku", sku}, {"quantity", *left}}))
              : problem(404, "not_found", "There is no such product.");
}

Json Shop::counts() const {
  Json::Object by_subject;
  for (auto entry = by_subject_.begin(); entry != by_subject_.end(); entry = by_subject_.upper_bound(entry->first)) {
    by_subject.emplace_back(entry->first, effects_on(entry->first));
  }
  return Json::object({{"requests", writes_seen_}, {"effects", objects_.size()}, {"by_subject", by_subject}});
}

std::string shop_configuration(const std::string& url) {
  constexpr std::string_view usual = "http://127.0.0.1:7412";
  std::string text(sandbox_files().at(0).content);
  for (auto at = text.find(usual); at != std::string::npos; at = text.find(usual, at + url.size()))
    text.replace(at, usual.size(), url);
  return text;
}

}  // namespace opledger
