// Keeping the ledger's state and the catalog as the store has them.

#include "base/background.hpp"
#include "base/log.hpp"
#include "engine/internal.hpp"
#include "store/batch.hpp"

namespace opledger {
namespace {

bool counts_same_catalog(const LedgerState& one, const LedgerState& other) {
  return one.declarations == other.declarations && one.restores == other.restores;
}

std::shared_ptr<const Lineage> lineage_of(const CatalogEntry& entry,
                                          std::vector<std::shared_ptr<const Tool>> comparisons) {
  return std::make_shared<const Lineage>(Lineage{entry.names, entry.history_names, std::move(comparisons),
                                                 entry.identity, entry.was_edited, entry.edited_under_guard});
}

}  // namespace

std::string Engine::line_for(const Event& event, std::string_view tenant, std::string_view tool) const {
  return lone_event(tenant, tool, event, loop_.now().wall, loop_.random_hex());
}

Task<> Engine::refresh() {
  const Record record = co_await store_.get(std::string(keys::state));
  if (has_catalog_ && record.version == state_.version) co_return;
  const Locks::Lock held = co_await lock(catalog_lock);
  co_await load_catalog();
}

Task<> Engine::change_state(std::function<void(LedgerState&, std::vector<Event>&)> edit) {
  for (bool done = false; !done;) {
    const Record record = co_await store_.get(std::string(keys::state));
    LedgerState state = LedgerState::decode(record);
    const std::string before = state.encode();
    std::vector<Event> events;
    edit(state, events);
    Transaction transaction{.expected = {{std::string(keys::state), record.version}},
                            .writes = {{std::string(keys::state), state.encode()}}};
    for (const auto& event : events)
      transaction.events.push_back(line_for(event, event.data["tenant"].string(), event.data["tool"].string()));
    done = transaction.writes[0].value == before && events.empty();
    if (!done) done = co_await commit_or_conflict(store_, std::move(transaction));
  }
  co_await refresh();
}

Task<std::shared_ptr<const Tool>> Engine::build_revision(std::string name, std::string id, bool is_to_run,
                                                         BuiltTools& built) {
  if (const auto known = built.find(id); known != built.end() && (!is_to_run || known->second->send))
    co_return known->second;
  const Record record = co_await store_.get(keys::of(keys::revision, id));
  if (!record) throw Error(Code::bad_configuration, "The store has lost one of its revisions.");
  Revision revision = Revision::decode(id, record.value);
  const auto build = [&] {
    // It may be read under a later name, or under one that it lists.
    if (!is_to_run) revision.declaration.erase("formerly");
    Tool tool =
        is_to_run ? hooks_.build_tool(name, revision.declaration) : read_tool(name, Field(revision.declaration));
    tool.revision = id;
    tool.lookup_digest = revision.lookup_digest;
    return std::make_shared<const Tool>(std::move(tool));
  };
  const auto tool = co_await compute_by_size(loop_, weight_of_declaration(revision.declaration), build);
  co_return built[id] = tool;
}

Task<Catalog::Item> Engine::build_item(std::string value, BuiltTools& built) {
  Catalog::Item item{.entry = CatalogEntry::decode(value), .version = version_of(value)};
  const CatalogEntry& entry = item.entry;
  try {
    std::vector<std::shared_ptr<const Tool>> comparisons;
    const Catalog::Item* before = catalog_.item_for(entry.name, entry.tenant);
    const auto known = before != nullptr ? before->lineage->comparisons : comparisons;
    for (const auto& comparison : entry.comparisons.size() > 1 ? entry.comparisons : std::vector<Comparison>()) {
      const auto same =
          std::find_if(known.begin(), known.end(), [&](const auto& tool) { return tool->sameness == comparison.id; });
      std::shared_ptr<const Tool> tool = same != known.end() ? *same : nullptr;
      if (!tool) {
        tool = co_await build_revision(entry.name, comparison.revision, false, built);
        tool = std::make_shared<const Tool>(comparison.applied_to(*tool));
      }
      comparisons.push_back(std::move(tool));
    }
    item.lineage = lineage_of(entry, std::move(comparisons));
    if (entry.source != Source::worker) co_return item;
    const auto tool = co_await build_revision(entry.name, entry.revision, true, built);
    item.tool = Catalog::linked(*tool, item.lineage);
  } catch (const Error& error) {
    if (error.code() == Code::store_unavailable) throw;
    // One tool must not keep the node from serving the others. With no identity to match, it takes no calls.
    log::error(concat("A stored declaration of ", entry.name, " cannot be used. ", error.what()));
    item.lineage = std::make_shared<const Lineage>(Lineage{entry.names, entry.history_names});
  }
  co_return item;
}

// For an engine that only reads, and so leaves the store as it is.
Task<> Engine::load_format_1_catalog(const LedgerState& state, std::map<std::string, Catalog::Item>& items) {
  for (const auto& [name, identity] : state.stored["identities"].members()) {
    const CatalogEntry entry = entry_from_format_1(name, identity);
    Catalog::Item& item = items[entry.key(names_)] = {entry, lineage_of(entry, {})};
    const Record declared = co_await store_.get(keys::of(keys::format_1_declaration, entry.name));
    try {
      if (declared)
        item.tool = Catalog::linked(hooks_.build_tool(entry.name, Json::from_dump(declared.value)["declaration"]),
                                    item.lineage);
    } catch (const Error& error) {
      log::error(concat("The stored declaration of ", entry.name, " cannot be used. ", error.what()));
    }
  }
}

// A state takes effect only together with the catalog that it counts. If the catalog is read later than the state, the
// next commit conflicts, and both are read again.
Task<> Engine::load_catalog() {
  const Record record = co_await store_.get(std::string(keys::state));
  LedgerState state = LedgerState::decode(record);
  if (!has_catalog_ || !counts_same_catalog(state, state_)) {
    std::map<std::string, Catalog::Item> changed;
    std::set<std::string> gone;
    for (const auto& known : catalog_.items()) gone.insert(known.first);
    co_await load_format_1_catalog(state, changed);
    BuiltTools built;
    Rows rows(store_, Range::with_prefix({keys::catalog}));
    while (const Row* row = co_await rows.next()) {
      if (gone.erase(row->key) > 0 && catalog_.items().at(row->key).version == version_of(row->value)) continue;
      Catalog::Item item = co_await build_item(row->value, built);
      changed[row->key] = std::move(item);
    }
    for (const auto& key : gone) catalog_.erase(key);
    for (auto& [key, item] : changed) catalog_.put(key, std::move(item));
    catalog_.link();
  }
  const bool has_resumed = std::exchange(has_catalog_, true) && state.resumes != state_.resumes;
  state_ = std::move(state);
  if (has_resumed) hooks_.on_resume();
}

}  // namespace opledger
