#pragma once

#include <map>
#include <set>

#include "catalog/entry.hpp"
#include "record/operation.hpp"

namespace opledger {

/// Nothing means all.
using Tenants = std::optional<std::vector<std::string>>;

/// The tools as one node knows them: the store's entries, and this node's own configuration, which goes first.
class Catalog {
 public:
  using ToolPointer = std::shared_ptr<const Tool>;

  struct Item {
    CatalogEntry entry;
    std::shared_ptr<const Lineage> lineage;
    ToolPointer tool;          // Only a worker's can be built from the store.
    std::int64_t version = 0;  // Of the entry's record.
  };

  /// The tool that a call in this tenant may use, also by a name in its `formerly`; or null.
  [[nodiscard]] ToolPointer find(std::string_view name, std::string_view tenant) const;
  /// Null unless this node's configuration has it, under this name or in `formerly`.
  [[nodiscard]] ToolPointer find_configured(std::string_view name) const;
  /// Whether this node's configuration has it, under any name that it has had.
  [[nodiscard]] bool is_configured(const CatalogEntry& entry) const;
  /// Follows any rename. For a tool that has gone, a stand-in that can do nothing.
  [[nodiscard]] ToolPointer tool_of(std::string_view name, std::string_view tenant) const;
  [[nodiscard]] ToolPointer tool_of(const Operation& op) const { return tool_of(op.tool, op.tenant); }
  /// Whether both names are, or have been, those of one tool.
  [[nodiscard]] bool is_same_tool(std::string_view name, std::string_view other, std::string_view tenant) const;
  /// Whether any tenant's tool has or had this name, and another too.
  [[nodiscard]] bool was_renamed(std::string_view name) const { return renamed_.contains(name); }
  /// One for each name that these tenants can call, in order. Where tenants' own differ, `default` goes first.
  [[nodiscard]] std::vector<ToolPointer> tools(const Tenants& tenants = {}) const;
  /// Whether its calls are only watched.
  [[nodiscard]] bool watches(const Tool& tool) const { return !tool.read_only && tool.watch.value_or(watches_all); }
  /// How many entries this tenant has of its own.
  [[nodiscard]] std::size_t count(const std::string& tenant) const;

  /// The tenant's own, or else the one for all, that has or had this name. Null if there is none.
  [[nodiscard]] const Item* item_for(std::string_view name, std::string_view tenant) const;
  /// Those of every tenant that have or had this name.
  [[nodiscard]] std::vector<const Item*> items_named(std::string_view name) const;
  /// By their keys in the store.
  [[nodiscard]] const std::map<std::string, Item>& items() const { return items_; }

  void put(const std::string& key, Item item);
  void erase(const std::string& key);
  /// Each has its revision set.
  void configure(const std::vector<ToolPointer>& tools);
  /// Gives configured tools the lineage that their entries now have. It must follow any of the three above.
  void link();

  /// A copy of `tool` that belongs to `lineage`.
  [[nodiscard]] static ToolPointer linked(Tool tool, std::shared_ptr<const Lineage> lineage);

  bool watches_all = false;  // But for tools that say otherwise.

 private:
  [[nodiscard]] ToolPointer declared_for(std::string_view name, std::string_view tenant) const;

  std::map<std::string, Item> items_;
  std::map<std::string, std::map<std::string, const Item*, std::less<>>, std::less<>> by_name_;  // Then by tenant.
  std::multiset<std::string, std::less<>> renamed_;
  std::map<std::string, std::size_t> counts_;
  std::map<std::string, ToolPointer, std::less<>> configured_;
};

}  // namespace opledger
