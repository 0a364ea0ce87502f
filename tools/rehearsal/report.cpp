// The recording is played once under the declarations, and once more under each of the likeliest edits.

#include "rehearsal/report.hpp"

#include <set>

#include "configuration/document.hpp"
#include "rehearsal/cases.hpp"
#include "tool/template.hpp"

namespace opledger::rehearsal {
namespace {

using Action = Fate::Action;
using Kind = Case::Kind;

constexpr std::size_t cases_max = 2000, cases_of_a_kind_max = 200, edits_max = 60, edits_of_a_tool_max = 6;
constexpr std::size_t value_bytes_shown = 1000, arguments_shown = 100;

Json describe(const RecordedCall& call) {
  Json arguments = Json::object();
  for (const auto& [name, value] : call.arguments.members()) {
    if (arguments.members().size() == arguments_shown) break;
    arguments.set(excerpt(name),
                  value.size_in_bytes() > value_bytes_shown ? excerpt(value.text(), value_bytes_shown) : value);
  }
  if (!call.arguments.is_object()) arguments = excerpt(call.arguments.text(), value_bytes_shown);
  return Json::object(
      {{"place", call.place}, {"tool", excerpt(call.tool)}, {"arguments", arguments}, {"result", excerpt(call.text)}});
}

Json describe(const Case& found, const Conversation& calls, const Fate& fate) {
  const RecordedCall& call = calls[found.call];
  Json json = Json::object({{"kind", found.kind == Kind::review        ? "review"
                                     : found.kind == Kind::near_repeat ? "near_repeat"
                                     : fate.action == Action::refused  ? "refused"
                                                                       : "replayed"},
                            {"tool", excerpt(call.tool)},
                            {"call", describe(call)}});
  json.add("code", fate.code);
  json.add("reason", fate.reason);
  if (found.kind == Kind::review) json.add("error", kind_of_error(call.text));
  if (!found.earlier) return json;
  json.add("earlier", describe(calls[*found.earlier]));
  std::vector<std::string> names = differences(calls[*found.earlier].arguments, call.arguments);
  names.resize(std::min(names.size(), arguments_shown));
  json.add("differs", Json::strings(names));
  Json between = Json::array();
  for (const std::size_t write : found.between) between.push(describe(calls[write]));
  json.add("between", std::move(between));
  return json;
}

struct Counts {
  std::int64_t calls = 0, sent = 0, replayed = 0, refused = 0, approvals = 0, reviews = 0, near_repeats = 0;

  void add(const Fate& fate) {
    ++calls;
    ++(fate.action == Action::replayed                              ? replayed
       : fate.action == Action::approval                            ? approvals
       : fate.action == Action::sent || fate.action == Action::read ? sent
                                                                    : refused);
    reviews += fate.needs_review ? 1 : 0;
  }

  [[nodiscard]] Json to_json() const {
    return Json::object({{"calls", calls},
                         {"sent", sent},
                         {"replayed", replayed},
                         {"refused", refused},
                         {"approvals", approvals},
                         {"reviews", reviews},
                         {"near_repeats", near_repeats}});
  }
};

/// One edit, and what it changes.
struct Trial {
  Edit edit;
  std::string tool;
  std::int64_t guessed = 0;
  std::unique_ptr<Stage> stage;
  std::int64_t now_run = 0, now_stopped = 0, fewer_reviews = 0;
  std::set<std::size_t> cures;  // The calls of the cases that are shown.
};

struct Shown {
  Kind kind;
  Json json;
  std::int64_t count = 1;
  std::set<const Trial*> trials;
};

class Reporter {
 public:
  Reporter(const ToolDeclarations& declarations, bool has_history)
      : declarations_(declarations), has_history_(has_history) {}

  Json run(const Recording& recording) {
    Stage stage(declarations_);
    recording([&](const Conversation& calls) { take(calls, stage.play(calls)); });
    const std::vector<Trial*> trials = choose_trials();
    std::size_t first = 0;
    if (!trials.empty()) {
      recording([&](const Conversation& calls) {
        for (Trial* trial : trials) rehearse(*trial, calls, first);
        first += calls.size();
      });
    }
    return to_json();
  }

 private:
  struct Before {
    bool is_stopped, needs_review;
  };

  void take(const Conversation& calls, const std::vector<Fate>& fates) {
    const std::size_t first = before_.size();
    for (std::size_t i = 0; i < calls.size(); ++i) {
      counts_[declarations_.contains(calls[i].tool) ? calls[i].tool : excerpt(calls[i].tool, 128)].add(fates[i]);
      before_.push_back({fates[i].is_stopped(), fates[i].needs_review});
    }
    for (const Case& found : find_cases(calls, fates)) {
      const RecordedCall& call = calls[found.call];
      if (found.kind == Kind::near_repeat) ++counts_[call.tool].near_repeats;
      const std::pair group(call.tool, kind_of_error(call.text));
      if (found.kind == Kind::review && reviews_.contains(group)) {
        ++shown_.at(reviews_[group]).count;
      } else if (shown_.size() == cases_max || ++shown_of_kind_[{call.tool, found.kind}] > cases_of_a_kind_max) {
        ++left_out_;
      } else {
        if (found.kind == Kind::review) reviews_[group] = first + found.call;
        Shown& shown = shown_[first + found.call] = {found.kind, describe(found, calls, fates[found.call])};
        for (auto& edit : edits_for(found, calls, fates, declarations_))
          shown.trials.insert(&guess(std::move(edit), call.tool));
      }
    }
  }

  Trial& guess(Edit edit, const std::string& tool) {
    for (auto& [name, keys] : edit.lines.edit_members()) {
      const Json declared = declarations_.contains(name) ? declarations_.at(name) : Json();
      const bool is_new_identity =
          !keys["identity"].is_null() || (!keys["ignore"].is_null() && declared["identity"].is_null());
      if (has_history_ && is_new_identity)
        keys.set("identity_version", declared["identity_version"].integer().value_or(1) + 1);
    }
    Trial& trial = trials_[edit.lines.dump()];
    if (trial.guessed++ == 0) trial.edit = std::move(edit), trial.tool = tool;
    return trial;
  }

  // Those that it changes, and those through which tools bear on each other.
  [[nodiscard]] ToolDeclarations edited(const Json& lines) const {
    std::set<std::string> linked;
    ToolDeclarations all = declarations_;
    for (const auto& [name, keys] : lines.members()) all[name] = merged(all[name], keys), linked.insert(name);
    for (const auto& [name, declaration] : all) {
      for (const std::string_view key : {"resource", "replay_scope", "undoes", "confirms"}) {
        if (!declaration[key].is_null()) linked.insert({name, declaration[key]["tool"].string()});
      }
    }
    std::erase_if(all, [&](const auto& tool) { return !linked.contains(tool.first); });
    return all;
  }

  std::vector<Trial*> choose_trials() {
    std::multimap<std::int64_t, Trial*, std::greater<>> likeliest_first;
    for (auto& entry : trials_) likeliest_first.emplace(entry.second.guessed, &entry.second);
    std::vector<Trial*> chosen;
    std::map<std::string, std::size_t> of_tool;
    for (const auto& [guessed, trial] : likeliest_first) {
      if (chosen.size() == edits_max || of_tool[trial->tool] == edits_of_a_tool_max) continue;
      try {
        trial->stage = std::make_unique<Stage>(edited(trial->edit.lines));
      } catch (const Error&) {
        // The tool's other keys rule it out.
        continue;
      }
      ++of_tool[trial->tool];
      chosen.push_back(trial);
    }
    return chosen;
  }

  void rehearse(Trial& trial, const Conversation& calls, std::size_t first) {
    const auto is_edited = [&](const RecordedCall& call) { return trial.edit.lines.find(call.tool) != nullptr; };
    if (std::none_of(calls.begin(), calls.end(), is_edited)) return;
    const std::vector<Fate> fates = trial.stage->play(calls);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Fate& fate = fates[i];
      if (fate.action == Action::left_out) continue;
      const Before& before = before_[first + i];
      const bool has_succeeded = calls[i].ending == RecordedCall::Ending::succeeded;
      const bool is_changed = has_succeeded && fate.is_stopped() != before.is_stopped;
      if (is_changed) ++(before.is_stopped ? trial.now_run : trial.now_stopped);
      trial.fewer_reviews += static_cast<int>(before.needs_review) - static_cast<int>(fate.needs_review);
      const bool is_cured = is_changed || fate.action == Action::read || (before.needs_review && !fate.needs_review);
      if (is_cured && shown_.contains(first + i)) trial.cures.insert(first + i);
    }
  }

  static Json describe_trial(const Trial& trial, const Shown& shown) {
    const bool stops_it = shown.kind == Kind::near_repeat && !trial.edit.lines[trial.tool]["read_only"].is_true();
    Json json =
        Json::object({{"lines", trial.edit.lines},
                      {"elsewhere", Json::object({{"run", trial.now_run - (shown.kind == Kind::stopped ? 1 : 0)},
                                                  {"stopped", trial.now_stopped - (stops_it ? 1 : 0)}})},
                      {"fewer_reviews", trial.fewer_reviews}});
    json.add("caution", trial.edit.caution);
    return json;
  }

  Json to_json() {
    Json tools = Json::object(), cases = Json::array();
    for (const auto& [name, counts] : counts_) tools.edit_members().emplace_back(name, counts.to_json());
    for (auto& [call, shown] : shown_) {
      std::multimap<std::pair<std::int64_t, bool>, const Trial*> cheapest_first;
      for (const auto& [lines, trial] : trials_) {
        if (shown.trials.contains(&trial) && trial.cures.contains(call))
          cheapest_first.emplace(std::pair(trial.now_run + trial.now_stopped, !trial.edit.caution.empty()), &trial);
      }
      Json suggestions = Json::array();
      for (const auto& entry : cheapest_first) suggestions.push(describe_trial(*entry.second, shown));
      if (shown.kind == Kind::review) shown.json.add("count", shown.count);
      shown.json.add("suggestions", std::move(suggestions));
      cases.push(std::move(shown.json));
    }
    return Json::object({{"calls", before_.size()}, {"tools", tools}, {"cases", cases}, {"cases_left_out", left_out_}});
  }

  const ToolDeclarations& declarations_;
  bool has_history_;
  std::map<std::string, Counts> counts_;
  std::vector<Before> before_;          // For every call of the recording.
  std::map<std::size_t, Shown> shown_;  // By its call's place in that.
  std::map<std::pair<std::string, Kind>, std::size_t> shown_of_kind_;
  std::map<std::pair<std::string, std::string>, std::size_t> reviews_;  // The first call, by tool and error.
  std::map<std::string, Trial> trials_;
  std::int64_t left_out_ = 0;
};

}  // namespace

Json report_on(const Recording& recording, const ToolDeclarations& declarations, bool has_history) {
  return Reporter(declarations, has_history).run(recording);
}

}  // namespace opledger::rehearsal
