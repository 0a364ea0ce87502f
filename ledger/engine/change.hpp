#pragma once

#include <list>

#include "engine/engine.hpp"
#include "rules/decision.hpp"

namespace opledger {

/// One transaction in the making. What it reads becomes an expected version, and what the rules decide about its
/// operations becomes writes and events. Nothing happens outside until it is committed.
class Change {
 public:
  /// One operation in it.
  struct Entry : Decision {
    OperationRef place;
    bool is_head = false;
    bool is_new = false;
    bool is_edited = false;  // To be written even if no event was recorded.
    Status stored_status = Status::refused;
    std::string stored_outcome_id;
    std::optional<Duration> stored_next_step;
    bool has_listener = false;
    bool error_was_told = false;

    [[nodiscard]] bool must_be_written() const {
      return is_edited || !events.empty() || op.next_step != stored_next_step;
    }
  };

  explicit Change(Engine& engine) : engine_(engine), state_version_(engine.state.version) {}
  Change(const Change&) = delete;
  ~Change();

  [[nodiscard]] Engine& engine() const { return engine_; }

  /// Empty if there is no such record.
  Task<std::string> read(std::string key);
  void write(std::string key, std::optional<std::string> value);
  void add(Addition addition) { transaction_.additions.push_back(std::move(addition)); }

  /// The latest operation of an intent, or null.
  Task<Entry*> head(std::string intent);
  Task<Entry*> at(OperationRef place);
  /// Null if there is none.
  Task<Entry*> find(std::string operation_id);
  /// The standing of each place of the head's intent, with this change's decisions.
  [[nodiscard]] std::string sequence(const Entry& head) const;
  /// Makes the next operation of an intent. `head` is its latest so far, or null.
  Entry& open(const std::string& intent, Entry* head, std::shared_ptr<const Tool> tool);
  [[nodiscard]] std::list<Entry>& entries() { return entries_; }

  void let_linger() { transaction_.pace = Pace::lingering; }
  /// Keeps a waiter until this change has ended.
  void promise_to(Waiters::Handle seat);
  /// `act` runs once the change is durable.
  void then(std::function<void()> act) { acts_.push_back(std::move(act)); }
  /// `undo` runs if it cannot be known whether the change is durable.
  void if_indeterminate(std::function<void()> undo) { undos_.push_back(std::move(undo)); }
  /// Throws `store_unavailable` if the end is indeterminate.
  Task<CommitResult> commit();

 private:
  Task<Entry*> load(std::string key, std::string intent);
  [[nodiscard]] bool is_alone() const;
  void update_sequences();
  void write_entry(Entry& entry);
  void publish(Entry& entry);

  Engine& engine_;
  std::int64_t state_version_;  // Of the ledger's state that its decisions began from.
  Transaction transaction_;
  std::list<Entry> entries_;
  std::vector<Waiters::Handle> promised_;
  std::vector<std::function<void()>> acts_;
  std::vector<std::function<void()>> undos_;
};

}  // namespace opledger
