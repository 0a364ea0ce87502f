#pragma once

// Finding a call's earlier operations across the edits of its tool.
//
// An operation is kept in a sequence, which is named by the intent of its first call. An edit can change a call's
// intent, so each operation says under which way of comparing it opened, and with which intent. A call reaches it if it
// has the same intent under that same way.

#include "rules/change.hpp"
#include "rules/sameness.hpp"

namespace opledger {

struct Sequence {
  std::string intent;
  Entry* head = nullptr;  // Null if the call reaches no operation.
};

/// The records with which the search for it begins.
[[nodiscard]] std::vector<std::string> sequence_keys(const PreparedCall& call);
/// The sequence that answers the call, or in which its operation is to open.
[[nodiscard]] Sequence find_sequence(Change& change, const PreparedCall& call);
/// Lets calls with a new operation's own intent find it, if its sequence is named by another.
void file_under_own_intent(Change& change, const PreparedCall& call, Entry& entry);
/// The places in a value that is stored under a `request_key`.
[[nodiscard]] std::vector<std::int64_t> places_in(std::string_view value, const Entry& head);

/// No terms differ if they are the same under this revision, or under the one that the operation opened under.
[[nodiscard]] Differences differences_from(Change& change, const PreparedCall& call, const Operation& op);

}  // namespace opledger
