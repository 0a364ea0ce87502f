#pragma once

// Which calls are one write, and which operation answers a call.

#include <optional>
#include <string>
#include <vector>

#include "record/names.hpp"
#include "record/operation.hpp"
#include "tool/tool.hpp"

namespace opledger {

/// How long a told outcome is replayed if nothing else bounds that.
inline constexpr Duration replay_without_request = 1h;

inline constexpr std::int64_t canonical_version = 1;

/// A digest of the tenant, the tool and the identity values. Throws `invalid_arguments` if one of those is empty.
/// `arguments` are the call's, read and folded.
[[nodiscard]] std::string intent_of(const Names& names, const Tool& tool, const Call& call, const Json& arguments);
/// Equal for two revisions that give every call the same intent.
[[nodiscard]] std::string sameness_id(const Tool& tool);
/// The arguments with one spelling for the strings that `format` and `ignore_case` make equal.
[[nodiscard]] Json folded(const Tool& tool, Json arguments, Effort effort = Effort::full);
/// The part of a declaration that decides which intent a call has. Changing it orphans history.
[[nodiscard]] Json identity_shape(const Tool& tool);

struct Differences {
  std::vector<std::string> terms;
  std::vector<std::string> ignored;
};

[[nodiscard]] Differences compare(const Names& names, const Tool& tool, const Operation& operation,
                                  const Json& arguments);
/// What `compare` needs of an operation's arguments once they are erased.
[[nodiscard]] Json term_digests(const Names& names, const Tool& tool, const Operation& operation);

/// An intent's sequence has one letter for each place.
namespace standing {
inline constexpr char passed_over = 'f', unsettled = 'u', settled = 's';
}
[[nodiscard]] char standing_of(const Operation& operation);

enum class Rule : std::uint8_t { deliberate_repeat, same_request, unsettled, latest };

struct Candidate {
  Rule rule = Rule::latest;
  std::optional<std::int64_t> place;  // Without one, a new operation opens.
};

[[nodiscard]] Candidate pick_candidate(std::string_view sequence, std::optional<std::int64_t> repeat_of,
                                       const std::vector<std::int64_t>& answered_this_request);
[[nodiscard]] bool may_be_repeated(const Operation& operation);
/// Whether another write in the tool's replay scope ends the replay of this call's earlier result.
[[nodiscard]] bool scope_applies(const Tool& tool, const Call& call);

/// Whether a call opens a new operation although `latest` is settled, or ended in a wrapped tool's own error.
/// `overtaken`: the scope applies, and a later write in it succeeded.
[[nodiscard]] bool repeat_is_due(const Tool& tool, const Call& call, const Operation& latest, bool overtaken);

/// Whether it is in doubt only by a wrapped tool's own error, which a caller has been given as the last word.
[[nodiscard]] bool ended_in_error(const Tool& tool, const Operation& operation);

}  // namespace opledger
