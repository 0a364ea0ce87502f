// Recording edits of the catalog. rules/edits.cpp judges them.

#include "base/background.hpp"
#include "base/log.hpp"
#include "engine/internal.hpp"
#include "record/due.hpp"
#include "store/batch.hpp"

namespace opledger {
namespace {

std::vector<std::shared_ptr<const Tool>> tools_of(const Edit& edit) {
  std::vector<std::shared_ptr<const Tool>> tools;
  tools.reserve(edit.tools.size());
  for (const auto& declared : edit.tools) tools.push_back(declared.tool);
  return tools;
}

}  // namespace

Task<Declared> Engine::revision_of(std::shared_ptr<const Tool> tool, Source source) {
  const Names names = names_;
  const auto read = [&] { return Revision::of(names, *tool, source); };
  Revision revision = co_await compute_by_size(loop_, tool->declaration.size_in_bytes(), read);
  Tool identified = *tool;
  identified.revision = revision.id;
  identified.lookup_digest = revision.lookup_digest;
  co_return Declared{std::make_shared<const Tool>(std::move(identified)), std::move(revision)};
}

Task<Edit> Engine::edit_of(const Configuration& configuration) {
  Edit edit{.by = configuration.by, .has_store_alone = !store_.is_shared(), .dropped = configuration.dropped};
  if (!configuration.origin.empty()) edit.configuration = names_.digest({"configuration", configuration.origin});
  for (const auto& tool : configuration.tools) {
    Declared declared = co_await revision_of(tool, Source::configuration);
    edit.tools.push_back(std::move(declared));
  }
  co_return edit;
}

// Only an edit that could be unsafe asks for a tool's operations, so reading the whole store is affordable.
Task<bool> Engine::find_out(const Question& question) {
  const CatalogEntry& entry = *question.entry;
  if (question.kind == Question::Kind::has_live_worker) co_return co_await live_workers_.has_one(entry);
  if (!question.frozen.empty()) {
    const Record request = co_await store_.get(keys::of(keys::frozen, question.frozen));
    if (!request) co_return false;
  }
  const auto is_its = [&](const auto& op) {
    return contains(entry.names, op.tool) && (entry.tenant.empty() || entry.tenant == op.tenant);
  };
  const auto counts = [&](const Operation& op) {
    return is_its(op) && (question.frozen.empty() || op.frozen == question.frozen);
  };
  const bool wants_unsettled = question.kind == Question::Kind::has_unsettled;
  Rows rows(store_, Range::with_prefix({wants_unsettled ? keys::due : keys::operation}));
  while (const Row* row = co_await rows.next()) {
    if (!wants_unsettled && counts(decode_operation(row->value))) co_return true;
    if (!wants_unsettled) continue;
    const DueEntry due = decode_due(row->key, row->value);
    if (is_its(due) && (!is_settled(due.status) || due.outstanding != Outstanding::nothing)) co_return true;
  }
  co_return false;
}

Task<EditPlan> Engine::judge(const Edit& edit) {
  co_await load_catalog();
  for (Answers answers;;) {
    Question open;
    try {
      co_return judge_edit(catalog_, state_, edit, answers);
    } catch (const Question& unanswered) {
      open = unanswered;
    }
    const bool answer = co_await find_out(open);
    answers[open] = answer;
  }
}

// False if a newer revision holds. `adopt` runs at the moment when the edit takes effect here.
Task<bool> Engine::record_edit(const Edit& edit, std::vector<Write> also, std::function<void()> adopt) {
  const Locks::Lock held = co_await lock(catalog_lock);
  for (;;) {
    const EditPlan plan = co_await judge(edit);
    Transaction transaction{.expected = {{std::string(keys::state), state_.version}}, .writes = also};
    std::vector<std::string> removed;
    for (const auto* entry : plan.removed)
      transaction.writes.push_back({removed.emplace_back(entry->key(names_)), std::nullopt});
    std::set<std::string_view> revisions;
    for (const auto& entry : plan.entries) revisions.insert(entry.revision);
    BuiltTools built;
    for (const auto& [tool, revision] : edit.tools) {
      built[revision.id] = tool;
      if (!revisions.contains(revision.id)) continue;
      transaction.writes.push_back({keys::of(keys::revision, revision.id), revision.encode()});
      transaction.writes.push_back({keys::of(keys::frozen, tool->request->digest), encode(*tool->request)});
    }
    std::map<std::string, Catalog::Item> items;
    for (const auto& entry : plan.entries) {
      std::string value = entry.encode();
      Catalog::Item item = co_await build_item(value, built);
      items[entry.key(names_)] = std::move(item);
      transaction.writes.push_back({entry.key(names_), std::move(value)});
    }
    for (const auto& note : plan.events) transaction.events.push_back(line_for(note.event, note.tenant, note.tool));
    LedgerState state = state_;
    if (!plan.entries.empty()) {
      ++state.declarations;
      state.version = version_of(state.encode());
      transaction.writes.push_back({std::string(keys::state), state.encode()});
    }
    bool is_committed = transaction.writes.empty();
    if (!is_committed) is_committed = co_await commit_or_conflict(store_, std::move(transaction));
    if (!is_committed) continue;

    for (const auto& key : removed) catalog_.erase(key);
    for (auto& [key, item] : items) catalog_.put(key, std::move(item));
    if (adopt) adopt();
    catalog_.link();
    state_ = std::move(state);
    for (const auto& note : plan.events) hooks_.on_event({.tenant = note.tenant, .tool = note.tool}, note.event);
    co_return !plan.is_outdated;
  }
}

// One transaction makes it format 2. Operations and events stay as they are, since format 2 reads them.
Task<> Engine::upgrade_header() {
  co_await store_.fence_format_1();
  while (header_.format < store_format) {
    const Record header = co_await store_.get(std::string(keys::ledger));
    const Record record = co_await store_.get(std::string(keys::state));
    Json upgraded = parse_stored(header.value);
    header_.format = upgraded["format"].integer().value_or(0);
    if (header_.format >= store_format) break;
    upgraded.set("format", store_format);
    Transaction transaction{
        .expected = {{std::string(keys::ledger), header.version}, {std::string(keys::state), record.version}},
        .writes = {{std::string(keys::ledger), upgraded.dump()}}};
    LedgerState state = LedgerState::decode(record);
    for (const auto& [name, identity] : state.stored["identities"].members()) {
      const CatalogEntry entry = entry_from_format_1(name, identity);
      transaction.writes.push_back({entry.key(names_), entry.encode()});
    }
    state.stored.erase("identities");
    ++state.declarations;
    transaction.writes.push_back({std::string(keys::state), state.encode()});
    transaction.events.push_back(line_for({.data = Json::object({{"action", "upgrade"}, {"format", store_format}})}));
    co_await commit_or_conflict(store_, std::move(transaction));
  }
}

// Each of format 1's workers' tools moves in a transaction of its own, so a start that is cut off leaves the rest.
Task<> Engine::upgrade_declarations() {
  Rows rows(store_, Range::with_prefix({keys::format_1_declaration}));
  while (const Row* row = co_await rows.next()) {
    const std::string name = row->key.substr(1);
    const Json stored = Json::from_dump(row->value);
    Edit edit{.source = Source::worker, .by = "upgrade"};
    if (!stored["tenants"].is_null()) edit.tenants = Field(stored)["tenants"].texts();
    const auto items = catalog_.items_named(name);
    const auto is_newer = [&](const auto* item) {
      return !item->entry.revision.empty() &&
             (!edit.tenants || item->entry.tenant.empty() || contains(*edit.tenants, item->entry.tenant));
    };
    const std::vector<Write> removal{{row->key, std::nullopt}};
    try {
      if (std::none_of(items.begin(), items.end(), is_newer)) {
        const auto tool = std::make_shared<const Tool>(hooks_.build_tool(name, stored["declaration"]));
        Declared declared = co_await revision_of(tool, Source::worker);
        edit.tools.push_back(std::move(declared));
      }
      co_await record_edit(edit, removal, nullptr);
    } catch (const Error& error) {
      if (error.code() == Code::store_unavailable) throw;
      log::error(concat("The stored declaration of ", name, " cannot be used. ", error.what()));
    }
  }
}

Task<> Engine::configure(Configuration configuration) {
  const Edit edit = co_await edit_of(configuration);
  // A configuration that is refused must leave the store to the version that can still run it.
  if (header_.format < store_format) co_await check(configuration);
  co_await upgrade_header();
  const std::function<void()> adopt = [&] {
    catalog_.configure(tools_of(edit));
    catalog_.watches_all = configuration.watches_all;
    tenant_values_ = configuration.tenant_values;
  };
  const std::vector<Write> nothing_else;
  co_await record_edit(edit, nothing_else, adopt);
  co_await upgrade_declarations();
}

Task<> Engine::check(Configuration configuration) {
  const Edit edit = co_await edit_of(configuration);
  const Locks::Lock held = co_await lock(catalog_lock);
  co_await judge(edit);
}

Task<> Engine::consult(Configuration configuration) {
  const Edit edit = co_await edit_of(configuration);
  const Locks::Lock held = co_await lock(catalog_lock);
  co_await load_catalog();
  catalog_.configure(tools_of(edit));
  catalog_.watches_all = configuration.watches_all;
  catalog_.link();
}

Task<DeclaredByWorker> Engine::declare(const Caller& caller, std::shared_ptr<const Tool> tool) {
  Edit edit{.source = Source::worker, .by = caller.token, .tenants = caller.tenants};
  Declared declared = co_await revision_of(tool, Source::worker);
  const std::string revision = declared.revision.id;
  edit.tools.push_back(std::move(declared));
  const std::vector<Write> nothing_else;
  const bool holds = co_await record_edit(edit, nothing_else, nullptr);
  std::vector<CatalogEntry> served;
  for (const auto* entry : entries_for(caller, tool->name)) {
    if (entry->revision == revision) served.push_back(*entry);
  }
  for (const auto& entry : served) co_await live_workers_.note(entry);
  co_return DeclaredByWorker{revision, !holds};
}

}  // namespace opledger
