// Guessing which keys of a declaration would change a case.

#include "base/text.hpp"
#include "json/text.hpp"
#include "rehearsal/cases.hpp"

namespace opledger::rehearsal {
namespace {

using Names = std::vector<std::string>;

Names names_in(const Json& list) {
  Names names;
  for (const auto& item : list.items()) names.push_back(item.text());
  if (list.is_string()) names.push_back(list.string());
  return names;
}

Names without(Names names, const Names& others) {
  std::erase_if(names, [&](const std::string& name) { return contains(others, name); });
  return names;
}

Names with(Names names, const Names& others) {
  for (auto& name : without(others, names)) names.push_back(std::move(name));
  return names;
}

// After such an error the write may well have been made.
bool may_have_written(const std::string& error) {
  static const auto signs =
      Pattern::compile(R"(time[d ]*out|connection|socket|reset|unavailable|internal|gateway|\b5\d\d\b)");
  return signs->found_in(lowercase(error));
}

class Guesser {
 public:
  Guesser(const Case& found, const Conversation& calls, const std::vector<Fate>& fates, const ToolDeclarations& all)
      : case_(found),
        calls_(calls),
        fates_(fates),
        all_(all),
        call_(calls[found.call]),
        declared_(declared(call_.tool)) {
    if (found.earlier) differing_ = differences(calls[*found.earlier].arguments, call_.arguments);
  }

  std::vector<Edit> run() {
    if (seems_to_read(call_.tool)) {
      offer({{"read_only", true}}, "Only if it changes nothing. This is a guess from its name.");
    } else if (case_.kind == Case::Kind::review) {
      name_the_error();
    } else if (case_.earlier && calls_[*case_.earlier].tool == call_.tool) {
      case_.kind == Case::Kind::stopped ? tell_apart() : take_for_one();
    }
    return std::move(edits_);
  }

 private:
  [[nodiscard]] Json declared(const std::string& tool) const { return all_.contains(tool) ? all_.at(tool) : Json(); }

  void offer(std::initializer_list<Json::Member> keys, std::string caution = "") {
    edits_.push_back({Json::object({{call_.tool, Json::object(keys)}}), std::move(caution)});
  }

  void name_the_error() {
    const bool is_ledgers_own = declared_["send"]["http"].is_object() || !declared_["send"]["command"].is_null();
    if (call_.ending != RecordedCall::Ending::error || is_ledgers_own || may_have_written(call_.text)) return;
    const std::string kind = kind_of_error(call_.text);
    // A single word that is no class says too little, and a value has no words of its own.
    const bool is_class = call_.text.starts_with(kind + ':') && lowercase(kind) != kind;
    if (contains(kind, "{") || (!is_class && !contains(kind, " "))) return;
    offer({{"fails_on", Json::strings(with(names_in(declared_["fails_on"]), {kind}))}},
          "Only if this error always means that nothing was done.");
  }

  void tell_apart() {
    if (!differing_.empty()) {
      Json keys = Json::object();
      if (!identity_.empty()) keys.set("identity", Json::strings(with(identity_, differing_)));
      if (const Names kept = without(ignore_, differing_); kept != ignore_) keys.set("ignore", Json::strings(kept));
      if (!keys.members().empty()) edits_.push_back({Json::object({{call_.tool, keys}})});
    }
    for (const std::size_t write : case_.between) {
      const std::string& other = calls_[write].tool;
      link_undo(calls_[write]);
      const Json scope = declared_["replay_scope"].is_null() ? Json(call_.tool) : declared_["replay_scope"];
      offer({{"replay_scope", scope}},
            "A scope is the whole tenant's, so any user's write in it ends a replay. Conversations that are rehearsed "
            "apart do not show that.");
      edits_.back().lines.set(other, Json::object({{"replay_scope", scope}}));
    }
  }

  // If one of its arguments is the earlier write's id.
  void link_undo(const RecordedCall& between) {
    const std::string& known_id = fates_[*case_.earlier].outcome_id;
    const Json result = try_parse_json(calls_[*case_.earlier].text).value_or(Json());
    for (const auto& [argument, value] : between.arguments.members()) {
      if (between.tool == call_.tool || value.text().empty()) continue;
      const auto is_it = [&, &wanted = value](const Json::Member& member) {
        return looks_like_id(member.first) && member.second == wanted && call_.arguments[member.first] != wanted;
      };
      const auto member = std::find_if(result.members().begin(), result.members().end(), is_it);
      if (known_id.empty() ? member == result.members().end() : known_id != value.text()) continue;
      const Json undoes = Json::object({{"tool", call_.tool}, {"outcome_id", concat("${args.", argument, '}')}});
      Json lines = Json::object({{between.tool, Json::object({{"undoes", undoes}})}});
      if (known_id.empty())
        lines.set(call_.tool, Json::object({{"outcome", Json::object({{"id", child_pointer("", member->first)}})}}));
      return edits_.push_back({std::move(lines)});
    }
  }

  void take_for_one() {
    Names equal;
    for (const auto& [name, value] : call_.arguments.members()) {
      if (!contains({"null", "\"\"", "[]", "{}"}, value.dump()) && !contains(ignore_, name)) equal.push_back(name);
    }
    equal = without(std::move(equal), differing_);
    if (const Names narrower = without(identity_.empty() ? equal : identity_, differing_); !narrower.empty())
      offer({{"identity", Json::strings(narrower)}});
    if (identity_.empty() && !differing_.empty()) offer({{"ignore", Json::strings(with(ignore_, differing_))}});
    const Json within = call_.at - calls_[*case_.earlier].at < 10min ? "10m" : "24h";
    if (!declared_["resource"].is_null()) return offer({{"similar", within}});
    auto subject = std::find_if(equal.begin(), equal.end(), looks_like_id);
    if (subject == equal.end()) subject = equal.begin();
    if (subject != equal.end()) offer({{"resource", concat(*subject, ":${args.", *subject, '}')}, {"similar", within}});
  }

  const Case& case_;
  const Conversation& calls_;
  const std::vector<Fate>& fates_;
  const ToolDeclarations& all_;
  const RecordedCall& call_;
  const Json declared_;
  const Names identity_ = names_in(declared_["identity"]), ignore_ = names_in(declared_["ignore"]);
  Names differing_;
  std::vector<Edit> edits_;
};

}  // namespace

std::vector<Edit> edits_for(const Case& found, const Conversation& calls, const std::vector<Fate>& fates,
                            const ToolDeclarations& declarations) {
  return Guesser(found, calls, fates, declarations).run();
}

}  // namespace opledger::rehearsal
