#include "engine/live_workers.hpp"

namespace opledger {
namespace {

constexpr Duration sign_life = 10s, mark_interval = 3s;

// Empty for a tool's first revision, which no older one can contest.
std::string subject_of(const CatalogEntry& entry) {
  return entry.revisions.size() < 2 ? "" : concat(entry.revision, ' ', entry.tenant);
}

}  // namespace

LiveWorkers::Poll::Poll(LiveWorkers& all, const Caller& caller, const std::vector<const CatalogEntry*>& served)
    : all_(all), caller_(caller), place_(all.polls_.insert(all.polls_.end(), this)) {
  for (const auto* entry : served) subjects_.insert(subject_of(*entry));
  subjects_.erase("");
  const auto is_marked = [&](const std::string& subject) { return all_.marked_.contains(subject); };
  if (!std::all_of(subjects_.begin(), subjects_.end(), is_marked)) all_.tell_other_engines();
}

LiveWorkers::Poll::~Poll() {
  all_.polls_.erase(place_);
  if (subjects_.empty()) return;
  const bool has_left = caller_.has_left();
  for (const auto& subject : subjects_) {
    all_.seen_at_[subject] = all_.loop_.now().steady;
    if (has_left) all_.seen_at_.erase(subject);
  }
  if (has_left) all_.changed_.notify();
}

std::set<std::string> LiveWorkers::live_here() {
  std::erase_if(seen_at_, [&](const auto& seen) { return loop_.now().steady - seen.second > sign_life; });
  std::set<std::string> live;
  for (const Poll* poll : polls_) {
    if (poll->subjects_.empty()) continue;
    if (!poll->caller_.has_left())
      live.insert(poll->subjects_.begin(), poll->subjects_.end());
    else
      for (const auto& subject : poll->subjects_) seen_at_.erase(subject);
  }
  for (const auto& seen : seen_at_) live.insert(seen.first);
  return live;
}

Task<> LiveWorkers::note(const CatalogEntry& entry) {
  const std::string subject = subject_of(entry);
  if (subject.empty()) co_return;
  seen_at_[subject] = loop_.now().steady;
  tell_other_engines();
  if (!marked_.contains(subject)) co_await write_marks();
}

Task<bool> LiveWorkers::has_one(const CatalogEntry& entry) {
  const std::string subject = subject_of(entry);
  if (live_here().contains(subject)) co_return true;
  const std::string prefix = keys::mark_of(names_, "worker", subject);
  Rows rows(store_, Range::with_prefix(prefix));
  while (const Row* row = co_await rows.next()) {
    if (row->key != prefix + engine_id_ && parse_integer(row->value) > loop_.now().wall.count()) co_return true;
  }
  co_return false;
}

// The marks are also for the engine that follows this one after a restart.
void LiveWorkers::tell_other_engines() {
  changed_.notify();
  if (!engine_id_.empty()) return;
  engine_id_ = loop_.random_hex();
  scope_.spawn(keep_marking());
}

Task<> LiveWorkers::write_marks() {
  const std::set<std::string> live = live_here();
  const std::string until = std::to_string((loop_.now().wall + sign_life).count());
  Transaction transaction;
  marked_.insert(live.begin(), live.end());
  for (const auto& subject : std::exchange(marked_, live)) {
    transaction.writes.push_back({keys::mark_of(names_, "worker", subject) + engine_id_,
                                  live.contains(subject) ? std::optional(until) : std::nullopt});
  }
  if (!transaction.writes.empty()) co_await store_.commit(std::move(transaction));
}

Task<> LiveWorkers::keep_marking() {
  for (;;) {
    co_await changed_.wait(mark_interval);
    co_await loop_.yield();
    co_await write_marks();
  }
}

}  // namespace opledger
