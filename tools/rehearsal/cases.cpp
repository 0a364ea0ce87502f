#include "rehearsal/cases.hpp"

#include <deque>
#include <set>

#include "base/text.hpp"
#include "json/text.hpp"

namespace opledger::rehearsal {
namespace {

using Kind = Case::Kind;

constexpr std::size_t successes_compared_max = 20, writes_between_max = 10, error_kind_bytes_max = 80;
constexpr Duration near_in_time = 24h;

class Finder {
 public:
  Finder(const Conversation& calls, const std::vector<Fate>& fates) : calls_(calls), fates_(fates) {}

  std::vector<Case> run() {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const Fate& fate = fates_[i];
      if (fate.needs_review) cases_.push_back({Kind::review, i});
      if (calls_[i].ending != RecordedCall::Ending::succeeded) continue;
      if (fate.is_stopped()) add(Kind::stopped, i, fate.because_of);
      if (fate.writes()) note_success(i);
      if (fate.action != Fate::Action::read && !seems_to_read(calls_[i].tool))
        remember(writes_by_[owner_of(i)], i, writes_between_max);
    }
    return std::move(cases_);
  }

 private:
  void add(Kind kind, std::size_t call, std::optional<std::size_t> earlier) {
    Case& found = cases_.emplace_back(Case{kind, call, earlier});
    if (!earlier) return;
    for (const std::size_t write : writes_by_[owner_of(call)]) {
      if (write > *earlier) found.between.push_back(write);
    }
  }

  [[nodiscard]] const std::string& owner_of(std::size_t call) const {
    const Context& context = calls_[call].context;
    return context.actor.empty() ? context.request : context.actor;
  }

  [[nodiscard]] bool is_near(std::size_t earlier, std::size_t call) const {
    if (undone_.contains(earlier) || calls_[call].at - calls_[earlier].at > near_in_time) return false;
    if (!fates_[call].resource.empty()) return fates_[call].resource == fates_[earlier].resource;
    const Json &one = calls_[earlier].arguments, &other = calls_[call].arguments;
    const std::vector<std::string> differing = differences(one, other);
    const std::size_t count = std::max(one.members().size(), other.members().size());
    if (differing.empty() || 2 * differing.size() != count) return differing.empty() || 2 * differing.size() < count;
    const auto is_shared_id = [&](const Json::Member& member) {
      return member.second.string().find_first_of("0123456789") != std::string::npos &&
             !contains(differing, member.first);
    };
    return std::any_of(one.members().begin(), one.members().end(), is_shared_id) &&
           std::none_of(differing.begin(), differing.end(), looks_like_id);
  }

  static void remember(std::deque<std::size_t>& latest, std::size_t call, std::size_t count) {
    latest.push_back(call);
    if (latest.size() > count) latest.pop_front();
  }

  void note_success(std::size_t call) {
    const Fate& fate = fates_[call];
    if (fate.undoes) undone_.insert(*fate.undoes);
    auto& alike = successes_[{calls_[call].tool, fate.resource.empty() ? owner_of(call) : fate.resource}];
    const auto near = std::find_if(alike.rbegin(), alike.rend(), [&](std::size_t each) { return is_near(each, call); });
    if (near != alike.rend()) add(Kind::near_repeat, call, *near);
    remember(alike, call, successes_compared_max);
  }

  const Conversation& calls_;
  const std::vector<Fate>& fates_;
  std::vector<Case> cases_;
  std::map<std::pair<std::string, std::string>, std::deque<std::size_t>> successes_;
  std::map<std::string, std::deque<std::size_t>> writes_by_;
  std::set<std::size_t> undone_;
};

}  // namespace

std::vector<Case> find_cases(const Conversation& calls, const std::vector<Fate>& fates) {
  return Finder(calls, fates).run();
}

std::vector<std::string> differences(const Json& one, const Json& other) {
  std::map<std::string_view, std::array<const Json*, 2>> values;
  for (const auto& [name, value] : one.members()) values[name][0] = &value;
  for (const auto& [name, value] : other.members()) values[name][1] = &value;
  const auto form_of = [](const Json* value) { return canonical_form(value == nullptr ? Json() : *value); };
  std::vector<std::string> names;
  for (const auto& [name, pair] : values) {
    if (form_of(pair[0]) != form_of(pair[1])) names.emplace_back(name);
  }
  return names;
}

std::string kind_of_error(std::string_view message) {
  if (constexpr std::string_view reply = "The provider answered "; message.starts_with(reply))
    return std::string(message.substr(0, message.find_first_not_of("0123456789", reply.size())));
  const std::string_view label = message.substr(0, message.find(':'));
  const bool is_class = label != message && !contains(label, " ") && !contains(label, "\"") &&
                        lowercase(label) != label && lowercase(label) != "error" && lowercase(label) != "exception";
  if (is_class && label.size() <= error_kind_bytes_max) return std::string(label);
  // Numbers, ids and quotations differ from one error to the next.
  std::size_t end = 0;
  for (const auto word : split(message.substr(0, message.find_first_of(",;(\n")), ' ')) {
    const auto word_end = static_cast<std::size_t>(word.data() - message.data()) + word.size();
    const bool varies = word.find_first_of("0123456789@") != std::string::npos || word.starts_with('\'');
    if (word_end > error_kind_bytes_max || (varies && end > 0)) break;
    end = word_end;
  }
  return std::string(message.substr(0, end));
}

bool looks_like_id(std::string_view argument) {
  return argument == "id" || argument.ends_with("_id") || argument.ends_with("Id");
}

bool seems_to_read(std::string_view tool) {
  const std::string_view name = tool.substr(tool.find_last_of(".:") + 1);
  const std::string_view verb = name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  return contains(
      {"get", "list", "search", "find", "read", "fetch", "lookup", "query", "describe", "calculate", "think"}, verb);
}

}  // namespace opledger::rehearsal
