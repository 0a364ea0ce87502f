#pragma once

// What may be done after an uncertain write. docs/promise.md gives the same rules in words.

#include "rules/decision.hpp"

namespace opledger {

/// How many later places of the sequence a lookup covers after a restore.
inline constexpr std::int64_t guarded_places = 8;

/// The least age after which a doubtful attempt can no longer take effect unseen. Without a bound it never comes.
[[nodiscard]] std::optional<Duration> quiet_time(const Decision& d);
/// Whether an attempt that began now would surely be deduplicated against the earlier ones.
[[nodiscard]] bool key_is_live(const Decision& d);

/// Notes an attempt that may have had an effect, and that ended, or will have, at the least age `ended`.
void add_doubt(Decision& d, Duration ended);
/// The next step of a round: look first, then send again, else wait.
[[nodiscard]] Action next_in_doubt(Decision& d);
/// Ends a round that settled nothing.
void wait_in_doubt(Decision& d);
/// For a round that cannot begin, since no worker is there to run it.
void escalate_if_overdue(Decision& d);

/// A complete lookup that showed nothing.
void on_nothing_found(Decision& d, const Inquiry& inquiry, Json evidence);
/// A lookup that showed something that a person must judge.
void contest(Decision& d, std::string_view reason);
/// Starts the doubt of an operation that a lost history may have sent. The restore was at least `ago` ago.
void on_restore(Decision& d, Duration ago);

}  // namespace opledger
