#include "rehearsal/watched.hpp"

#include "audit/listing.hpp"
#include "base/background.hpp"
#include "json/text.hpp"
#include "rehearsal/report.hpp"

namespace opledger::rehearsal {
namespace {

using Ending = RecordedCall::Ending;

constexpr std::size_t calls_max = 50'000, bytes_max = 64 << 20;

struct History {
  std::map<std::string, Conversation> by_tenant;
  std::map<std::string, std::shared_ptr<const Tool>> tools;
};

RecordedCall recorded(Operation op, const Tool& tool) {
  if (op.list && !tool.each.empty()) op.arguments.set(tool.each, Json::array({op.arguments[tool.each]}));
  const bool has_succeeded = op.took_effect() || op.status == Status::reversed;
  const Ending ending = has_succeeded                             ? Ending::succeeded
                        : is_settled(op.status)                   ? Ending::refused
                        : op.in_doubt() && op.doubt->was_reported ? Ending::error
                                                                  : Ending::lost;
  return {.place = op.id,
          .tool = tool.name,
          .arguments = std::move(op.arguments),
          .context = {op.tenant, op.actor, op.request, op.labels},
          .at = op.opened_at(),
          .ending = ending,
          .text = has_succeeded        ? excerpt(op.result.text(), result_bytes_kept)
                  : op.message.empty() ? "It is still under way."
                                       : op.message,
          .outcome_id = op.outcome_id};
}

Json rehearse(History& history) {
  ToolDeclarations declarations;
  for (const auto& [name, tool] : history.tools) declarations[name] = parse_stored(tool->declaration.dump());
  for (auto& entry : history.by_tenant) std::reverse(entry.second.begin(), entry.second.end());
  const Recording recording = [&](const auto& visit) {
    for (const auto& entry : history.by_tenant) visit(entry.second);
  };
  return packed(report_on(recording, declarations, true));
}

}  // namespace

Task<Json> report_on_watched(Engine& engine, const Caller& caller, Filter filter) {
  // Each takes a thread that the store also needs.
  const Locks::Lock held = co_await engine.lock("report");
  if (caller.has_left()) throw Error(Code::overloaded, "Nobody waits for the report any more.");
  Sealer sealer(engine);
  co_await sealer.catch_up();
  filter.watched = true;
  Listing listing(engine, caller, std::move(filter));
  const auto history = std::make_shared<History>();
  std::size_t calls = 0, bytes = 0;
  std::string cut_at;
  for (auto op = co_await listing.next(); op && cut_at.empty(); op = co_await listing.next()) {
    co_await engine.loop().yield();
    const auto tool = engine.catalog().tool_of(*op);
    if (op->erased || !tool->send) continue;
    if (history->tools.emplace(tool->name, tool).first->second->revision != tool->revision)
      throw Error(Code::bad_request,
                  concat("Tenants declare ", tool->name, " differently. Ask for one tenant's report."));
    Conversation& conversation = history->by_tenant[op->tenant];
    const RecordedCall& call = conversation.emplace_back(recorded(std::move(*op), *tool));
    bytes += call.arguments.size_in_bytes() + call.text.size() + call.context.labels.size_in_bytes();
    if (++calls == calls_max || bytes > bytes_max) cut_at = format_time(call.at);
  }
  const auto work = [history] { return rehearse(*history); };
  Json report = co_await compute_in_background<Json>(engine.loop(), work);
  report.add("only_since", cut_at);
  co_return report;
}

}  // namespace opledger::rehearsal
