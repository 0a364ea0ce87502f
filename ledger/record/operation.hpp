#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "opledger/call.hpp"

namespace opledger {

/// An operation's own clock: bounds on its age, brought up to date whenever it is read. Its deadlines are ages, so
/// a jump of the wall clock moves none of them. Each names the bound that it is compared with.
struct Age : Elapsed {
  Instant read_at;
  bool crossed_epoch = false;
  std::string unknown;  // Members that a later version wrote, as text. They are written back.

  void advance(const Instant& now);
};

/// The attempt that is on its way.
struct Attempt {
  std::int64_t token = 0;  // Random, so that a report cannot be taken for another node's attempt of the same number.
  Duration deadline{};     // Least age.
  bool under_live_key = false;
  bool after_quiet_time = false;
  bool by_caller = false;
  std::string unknown;
};

struct Doubt {
  Duration since{};          // Likely age.
  Duration ended{};          // Least age at which the last doubtful attempt ended, or will have.
  Duration running_until{};  // Least age. Its function is known to run until then.
  Duration looked_at{};      // Least age at which the last lookup began.
  bool looked = false;       // This round's lookup is done.
  bool server_error = false;
  bool contested = false;  // A lookup showed something that could not be adopted, so absence can never be proven.
  bool escalated = false;
  bool answered = false;    // The tool itself reported an error.
  bool guarded = false;     // It comes from a restore, so later places in the sequence are in question too.
  std::int64_t probe = 0;   // How many places ahead, or behind if negative, the next guarded lookup asks about.
  Duration probes_began{};  // Least age at which the lookup for place 0 began.
  bool oversized = false;   // The reply was too large to read, and so would a resend's be.
  std::optional<Duration> error_told;  // When a caller was given the tool's error as the last word.
  std::string scope_when_told;         // The last success in its replay scope at that time.
  std::string unknown;
};

/// A share of a limit, to be given back if the operation comes to nothing.
struct Charge {
  std::string key;
  std::int64_t slot = 0;
  std::string unknown;
};

struct Operation {
  std::string id;
  std::string tenant;
  std::string tool;      // Its name when the operation opened.
  std::string revision;  // Of the tool, then. This and the next are empty if store format 1 opened it.
  std::string sameness;  // That revision's `sameness_id`.
  std::string intent;    // The call's intent under that revision, if it is kept in the sequence of another.
  Status status = Status::queued;
  std::int64_t opened_us = 0;  // Wall clock; it orders listings.
  Duration updated_at{};       // Wall clock of the last change of state.

  // The first call. Erasure keeps only the digests, the amount and the currency.
  Json arguments;
  Json term_digests;
  bool erased = false;
  std::string actor;
  std::string request;
  Json labels;
  std::string opened_by;  // A token's name.
  std::string resource;
  std::string folded_resource;  // In the one spelling that its equals share, if that is another.
  std::string amount;
  std::string currency;
  std::string unit;
  std::string repeat_of;
  std::string undoes;  // The key under which the outcome that it undoes is owned.
  std::string undone_by;
  std::vector<Charge> charges;

  // Before its first send.
  Json facts;                            // As they were last read.
  std::optional<Duration> facts_wanted;  // Least age. It is not sent until a read that began from then on allows it.
  bool is_provisional = false;           // Its limits and approval wait for its facts.
  bool follows_denial = false;           // Kept only while it is provisional.
  std::int64_t approvers = 0;            // How many it needed when it asked, if more than one.
  std::vector<std::string> approved_by;
  std::vector<Charge> waits_in;  // The counters that have it as awaiting approval.
  std::string note;              // Of those who approved or denied it.

  // Sending and recovery. Ages are likely ages unless noted.
  Age age;
  Duration admitted{};
  std::optional<Duration> next_step;
  Duration send_after{};
  Duration ask_after{};  // No lookup or poll before this.
  std::int64_t replays = 0;
  std::int64_t attempts = 0;
  std::int64_t attempts_waived = 0;  // Made before an operator asked for a resend.
  std::int64_t rounds = 0;           // Waits in a row, for backoff.
  std::int64_t generation = 0;
  std::optional<Duration> key_first_used;  // Most age.
  std::string frozen;                      // The digest of its frozen request.
  std::string frozen_under;                // The revision that it was frozen under, if not `revision`.
  std::string address;                     // A digest of the settings that chose where the request went, if any did.
  std::optional<Attempt> attempt;
  std::optional<Doubt> doubt;
  std::int64_t restores = 0;  // How many restores of the store it has been checked against.
  bool rested_on_absence = false;
  bool wants_refresh = false;  // The provider is to be asked once more, even if it has succeeded.
  bool superseded = false;     // An earlier operation of its intent turned out to have succeeded.
  bool passed_over = false;    // It was in doubt when a later operation took its place.
  bool nudged = false;         // The provider has had news since the last lookup or poll began.
  bool erred = false;          // The tool has reported an error of its own.
  bool is_held = false;        // A pause keeps back its send.
  bool bounced = false;        // It has gone back from succeeded to pending.

  // The outcome.
  std::string outcome_id;
  Json result;
  bool absent = false;
  std::string error_code;
  std::string message;
  bool failed_at_provider = false;
  std::vector<std::string> dead_outcomes;  // Failed objects of a history that a restore lost.
  std::int64_t places_skipped = 0;         // Its effect carries the id of a place this much later.
  std::int64_t denials_before = 0;         // How many of the places just before it were denied, and so never looked up.
  Duration outcome_age{};
  std::optional<Duration> told;

  std::string chain;  // The hash of its last event.
  std::string due;    // Its entry in the index by due time.
  /// One letter for each earlier place of the intent. Only the latest operation has it.
  std::string earlier;
  std::string apart;  // The letters of the values that have records of their own: see large_values.hpp.
  std::string unknown;

  [[nodiscard]] bool in_doubt() const { return status == Status::unknown || status == Status::needs_review; }
  [[nodiscard]] bool took_effect() const { return status == Status::succeeded || status == Status::pending; }
  [[nodiscard]] bool occupies_resource() const {
    return status == Status::queued || status == Status::sending || in_doubt();
  }
  [[nodiscard]] bool is_replaced() const { return superseded || passed_over; }
  [[nodiscard]] bool is_on_its_way() const { return occupies_resource() && !doubt; }
  /// A state that will not change soon, so that a waiting call is answered.
  [[nodiscard]] bool is_resting() const {
    return !occupies_resource() || status == Status::needs_review || (status == Status::queued && is_held);
  }
  [[nodiscard]] Duration opened_at() const { return Duration(opened_us / 1000); }
  /// The earliest that a provider's clock could date its effect.
  [[nodiscard]] Duration earliest_effect() const;
  /// How long ago a caller learned the outcome, if one has.
  [[nodiscard]] std::optional<Duration> told_for() const;
};

[[nodiscard]] std::string encode(const Operation& operation);
[[nodiscard]] Operation decode_operation(std::string_view text);
/// The same without a move. `operation` must be new.
void decode_into(Operation& operation, std::string_view text);

}  // namespace opledger
