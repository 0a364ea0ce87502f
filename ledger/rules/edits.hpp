#pragma once

// What an edit of a declaration means: for the catalog, and for a write that was sent before it.

#include <map>

#include "catalog/catalog.hpp"
#include "record/state.hpp"
#include "rules/decision.hpp"

namespace opledger {

inline constexpr std::size_t tools_max = 10'000, comparisons_max = 1'000;

struct Declared {
  std::shared_ptr<const Tool> tool;
  Revision revision;
};

/// A configuration's tools, or one that a worker declares.
struct Edit {
  Source source = Source::configuration;
  std::vector<Declared> tools;
  std::string by;  // For the record.
  Tenants tenants;

  // For a configuration.
  std::string configuration;     // A digest that tells it from others on the store. Empty if there is no file at all.
  bool has_store_alone = false;  // So any configured tool that it lacks is dropped, not only its own.
  std::vector<std::string> dropped;  // The operator's word that these may go.
};

/// What an edit may need to know of an entry, beyond what the catalog says. One that has no answer yet is thrown; the
/// engine finds it out, and has the edit judged afresh.
struct Question {
  enum class Kind : std::uint8_t { has_operations, has_unsettled, has_live_worker };

  Kind kind = Kind::has_operations;
  const CatalogEntry* entry = nullptr;
  std::string frozen;  // If set, only operations that sent the request with this digest count.

  auto operator<=>(const Question&) const = default;
};
using Answers = std::map<Question, bool>;

/// What an accepted edit changes. It is empty if all of it holds already.
struct EditPlan {
  std::vector<CatalogEntry> entries;
  std::vector<const CatalogEntry*> removed;
  struct Note {
    std::string tenant, tool;
    Event event;
  };
  std::vector<Note> events;
  bool is_outdated = false;  // A live worker has declared a newer revision, and that holds.
};

/// Accepts an edit only if every retry still finds its operation. Throws a Question, or Error with the way out.
[[nodiscard]] EditPlan judge_edit(const Catalog& catalog, const LedgerState& state, const Edit& edit,
                                  const Answers& answers);
/// An entry for a tool of which store format 1 kept only the name and the identity.
[[nodiscard]] CatalogEntry entry_from_format_1(const std::string& name, const Json& identity);

/// Takes from `d` the claims that may not be true of its request as it first went out. `frozen_under` is the revision
/// that the request was frozen under, if it is not the tool's present one; it has no id if that is not known.
void limit_to_what_was_sent(Decision& d, const Revision& frozen_under);

}  // namespace opledger
