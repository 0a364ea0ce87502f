#include "engine/rulings.hpp"

#include "engine/admission.hpp"
#include "engine/progress.hpp"
#include "rules/answers.hpp"
#include "rules/evidence.hpp"
#include "rules/rulings.hpp"

namespace opledger {
namespace {

using Entry = Change::Entry;

constexpr std::size_t note_bytes_max = 16 << 10;

Task<> check_unowned(Change& change, const Operation& op, std::string outcome_id) {
  const std::string owner = co_await change.read(keys::owner(change.engine().names, op.tenant, op.tool, outcome_id));
  if (!owner.empty() && owner != op.id)
    throw Error(Code::wrong_state, concat("That outcome id already belongs to ", owner, "."));
}

Task<> approve(Change& change, Entry& entry, const Ruling& ruling, const std::string& token) {
  on_approve(entry, ruling, token);
  if (entry.op.resource.empty()) co_return;
  const Entry* holder = co_await holder_of(change, entry.op.tenant, entry.op.resource);
  const bool takes_its_place =
      holder != nullptr && holder->op.passed_over && holder->place.intent == entry.place.intent;
  if (holder != nullptr && holder != &entry && holder->op.occupies_resource() && !takes_its_place) {
    throw Error(Code::resource_busy,
                concat("The operation ", holder->op.id, " on ", entry.op.resource, " is not settled yet."));
  }
  take_resource(change, entry.op);
}

}  // namespace

Task<Answer> rule(Engine& engine, const Caller& caller, Verb verb, std::string operation_id, Ruling ruling) {
  const std::string words = ruling.note + ruling.by + ruling.outcome_id;
  if (words.size() > note_bytes_max) throw Error(Code::too_large, "The note is longer than 16 KiB.");
  if (!is_utf8(words)) throw Error(Code::bad_request, "The note is not valid UTF-8.");
  co_await read_visible(engine.store, caller, operation_id);
  const ReadingEdit edit = [&](Change& change, Entry& entry) -> Task<> {
    if (!ruling.outcome_id.empty()) co_await check_unowned(change, entry.op, ruling.outcome_id);
    if (verb == Verb::resolve) on_resolve(entry, ruling, caller.token);
    if (verb == Verb::approve) co_await approve(change, entry, ruling, caller.token);
    if (verb == Verb::deny) on_deny(entry, ruling, caller.token);
    if (verb == Verb::recheck) on_recheck(entry, ruling, caller.token);
  };
  const Operation op = co_await update_reading(engine, operation_id, edit);
  Answer answer = answer_from(op, *engine.tool_of(op), true);
  if (answer.ok) answer.message = "It is on record as done.";
  co_return answer;
}

Task<> nudge(Engine& engine, std::string tool, std::string operation_id) {
  const Edit edit = [&](Entry& entry) { entry.is_edited = entry.op.tool == tool && on_nudge(entry); };
  co_await update(engine, std::move(operation_id), edit);
}

}  // namespace opledger
