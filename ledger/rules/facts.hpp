#pragma once

// What the user's own system says of a write, before it is sent.
//
// Where the ledger reads the facts itself, it does so before the operation opens. A worker can be reached only through
// an operation, so there one opens as provisional, and its limits and approval wait for the facts.

#include "rules/change.hpp"

namespace opledger {

inline constexpr std::size_t facts_bytes_max = 1 << 20;

/// Decides whether a new write is queued or awaits approval, and gives the reason for that, if there is one to give.
/// `read` is null for a tool with no facts. Throws Error if it is to be refused. The caller records it.
[[nodiscard]] std::string judge_new_write(Change& change, Entry& entry, const Verdict* read, bool follows_denial);
/// A refusal's message as it goes on record: with why the facts could not be read, if that is so.
[[nodiscard]] std::string with_cause(const std::string& refusal, const Verdict* read);
/// In place of judging it, for a tool whose facts a worker reads.
void make_provisional(Entry& entry, bool follows_denial);
/// Takes the facts for a provisional operation, or for an approved one.
void on_facts(Change& change, Entry& entry, const Inquiry& inquiry, const Verdict& read);
/// Goes on with an operation that waits for facts which its tool no longer has.
void do_without_facts(Change& change, Entry& entry);
/// Gives an operation the currency that its outcome names.
void learn_currency(Entry& entry);

}  // namespace opledger
