#include "catalog/catalog.hpp"

#include "base/text.hpp"
#include "rules/sameness.hpp"

namespace opledger {
namespace {

std::shared_ptr<const Lineage> lineage_of_its_own(const Tool& tool) {
  return std::make_shared<const Lineage>(Lineage{{tool.name}, {tool.name}, {}, identity_shape(tool)});
}

bool answers_to(const Tool& tool, std::string_view name) { return tool.name == name || contains(tool.formerly, name); }

}  // namespace

Catalog::ToolPointer Catalog::linked(Tool tool, std::shared_ptr<const Lineage> lineage) {
  if (tool.sameness.empty() || tool.history_name != lineage->history_names.front()) {
    tool.history_name = lineage->history_names.front();
    tool.sameness = sameness_id(tool);
  }
  tool.is_overtaken = !tool.read_only && identity_shape(tool) != lineage->identity;
  tool.lineage = std::move(lineage);
  return std::make_shared<const Tool>(std::move(tool));
}

const Catalog::Item* Catalog::item_for(std::string_view name, std::string_view tenant) const {
  const auto named = by_name_.find(name);
  if (named == by_name_.end()) return nullptr;
  auto found = named->second.find(tenant);
  if (found == named->second.end()) found = named->second.find("");
  return found == named->second.end() ? nullptr : found->second;
}

std::vector<const Catalog::Item*> Catalog::items_named(std::string_view name) const {
  std::vector<const Item*> found;
  if (const auto named = by_name_.find(name); named != by_name_.end()) {
    for (const auto& each : named->second) found.push_back(each.second);
  }
  return found;
}

Catalog::ToolPointer Catalog::declared_for(std::string_view name, std::string_view tenant) const {
  if (const auto own = configured_.find(name); own != configured_.end()) return own->second;
  const Item* item = item_for(name, tenant);
  if (item == nullptr) return nullptr;
  // Another node may have renamed it, or this one.
  for (const auto& other : item->entry.names) {
    if (const auto own = configured_.find(other); own != configured_.end()) return own->second;
  }
  return item->tool;
}

Catalog::ToolPointer Catalog::find(std::string_view name, std::string_view tenant) const {
  ToolPointer tool = declared_for(name, tenant);
  return tool && answers_to(*tool, name) ? tool : nullptr;
}

Catalog::ToolPointer Catalog::find_configured(std::string_view name) const {
  ToolPointer tool = find(name, "");
  return tool && configured_.contains(tool->name) ? tool : nullptr;
}

bool Catalog::is_configured(const CatalogEntry& entry) const {
  return std::any_of(entry.names.begin(), entry.names.end(),
                     [&](const auto& name) { return configured_.contains(name); });
}

Catalog::ToolPointer Catalog::tool_of(std::string_view name, std::string_view tenant) const {
  if (auto tool = declared_for(name, tenant)) return tool;
  const Tool stand_in{.name = std::string(name), .request = freeze({}, {})};
  const Item* item = item_for(name, tenant);
  return linked(stand_in, item != nullptr ? item->lineage : lineage_of_its_own(stand_in));
}

bool Catalog::is_same_tool(std::string_view name, std::string_view other, std::string_view tenant) const {
  if (name == other) return true;
  const Item* item = item_for(name, tenant);
  return item != nullptr && contains(item->entry.names, other);
}

std::vector<Catalog::ToolPointer> Catalog::tools(const Tenants& tenants) const {
  std::map<std::string_view, ToolPointer> named(configured_.begin(), configured_.end());
  for (const bool takes_all : {false, true}) {
    for (const auto& [key, item] : items_) {
      const std::string& tenant = item.entry.tenant;
      if (!item.tool || (!takes_all && tenant != "default")) continue;
      const bool is_covered = tenant.empty() || !tenants || contains(*tenants, tenant);
      if (is_covered && find(item.entry.name, tenant) == item.tool) named.emplace(item.entry.name, item.tool);
    }
  }
  std::vector<ToolPointer> all;
  all.reserve(named.size());
  for (auto& each : named) all.push_back(std::move(each.second));
  return all;
}

std::size_t Catalog::count(const std::string& tenant) const {
  const auto found = counts_.find(tenant);
  return found == counts_.end() ? 0 : found->second;
}

void Catalog::put(const std::string& key, Item item) {
  erase(key);
  const Item& kept = items_[key] = std::move(item);
  for (const auto& name : kept.entry.names) {
    by_name_[name][kept.entry.tenant] = &kept;
    if (kept.entry.names.size() > 1) renamed_.insert(name);
  }
  ++counts_[kept.entry.tenant];
}

void Catalog::erase(const std::string& key) {
  const auto found = items_.find(key);
  if (found == items_.end()) return;
  const CatalogEntry& entry = found->second.entry;
  for (const auto& name : entry.names) {
    std::erase_if(by_name_[name], [&](const auto& each) { return each.second == &found->second; });
    if (entry.names.size() > 1) renamed_.erase(renamed_.find(name));
  }
  --counts_[entry.tenant];
  items_.erase(found);
}

void Catalog::configure(const std::vector<ToolPointer>& tools) {
  configured_.clear();
  for (const auto& tool : tools) configured_[tool->name] = tool;
}

void Catalog::link() {
  for (auto& [name, tool] : configured_) {
    const Item* item = item_for(name, "");
    if (item != nullptr && tool->lineage != item->lineage) tool = linked(*tool, item->lineage);
    if (!tool->lineage) tool = linked(*tool, lineage_of_its_own(*tool));
  }
}

}  // namespace opledger
