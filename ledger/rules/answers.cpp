#include "rules/answers.hpp"

#include "base/text.hpp"
#include "rules/holds.hpp"
#include "tool/money.hpp"

namespace opledger {
namespace {

constexpr std::size_t differences_named_max = 1000;

std::string read_message(const Operation& op) {
  if (op.status == Status::succeeded) return op.absent ? "The source has no such record." : "Read from the source.";
  return "The source gave no value. That does not mean zero or not found; you may read again.";
}

// The usual advice, to repeat the call, would send it again.
std::string watched_message(bool is_in_doubt) {
  return concat(is_in_doubt ? "It is not known whether this took effect." : "This is under way.",
                " Calling again would send it again.");
}

std::string write_message(const Operation& op, bool replayed) {
  if (op.is_watched() && !replayed && op.occupies_resource()) return watched_message(op.doubt.has_value());
  if (op.status == Status::queued && op.is_held) {
    return "This is recorded, and waits because an operator has paused such writes. Repeat exactly this call later to "
           "learn the outcome, and make no different call for it.";
  }
  if (op.status == Status::queued && op.waits_for_caller)
    return "This has not been done yet. It is recorded, and runs when whoever first asked for it repeats exactly that "
           "call.";
  if (op.status == Status::reversed && op.hold_has_lapsed())
    return "This was held, was not confirmed in time, and has been released. Call again if it is still wanted.";
  if (op.status == Status::failed && op.undo) return "This was called off before it took effect.";
  if (op.took_effect() && op.hold_has_lapsed()) return "This was held, but has lapsed already. Do not rely on it.";
  if (op.is_being_undone()) return "This took effect, but is being undone. Do not rely on it.";
  switch (op.status) {
    case Status::succeeded:
      return replayed ? concat("Already done at ", format_time(op.updated_at), ". Nothing was sent again.") : "Done.";
    case Status::pending:
      return "The provider has accepted this and is still working on it. Say that it is in progress, and do not ask "
             "for it another way.";
    case Status::awaiting_approval:
      return "Nothing has been done yet: a person must approve this first. Say so, and do not ask for it another way.";
    case Status::denied:
      return concat(op.error_code.empty() ? "A person declined this" : "Nobody approved this in time",
                    ", so it was not done. Do not try it another way.");
    case Status::reversed: return "This was done, and has since been undone.";
    case Status::failed: return "This did not take effect. You may correct what the error names and call again.";
    case Status::needs_review:
      return "It is not known whether this took effect, and a person has to check. Say that it is being confirmed; do "
             "not make another call for it.";
    default:
      return op.doubt ? "It is not yet known whether this took effect; that is being checked. Repeat exactly this call "
                        "later to learn the outcome, and make no different call for it."
                      : "This is recorded and under way. Repeat exactly this call later to learn the outcome, and make "
                        "no different call for it.";
  }
}

std::string_view advice_for(Code code) {
  switch (code) {
    case Code::invalid_arguments: return " Nothing was sent. Correct the arguments and call again.";
    case Code::unknown_tool: return " Nothing was sent. Use one of the tools that you were given.";
    case Code::call_id_conflict: return " Neither was run. Make each call again with an id of its own.";
    case Code::forbidden:
    case Code::precondition_failed:
    case Code::paused:
    case Code::request_undone:
    case Code::limit_exceeded: return " Nothing was sent. Tell the user, and do not try it another way.";
    case Code::hold_lapsed: return " Nothing was sent. If it is still wanted, make a new hold and confirm that.";
    case Code::facts_unavailable:
    case Code::overloaded: return " Nothing was sent. Repeat exactly this call in a moment.";
    case Code::store_unavailable:
      return " Repeat exactly this call later to learn its state, and make no different call for it.";
    default: return "";
  }
}

}  // namespace

Answer answer_from(const Operation& op, const Tool& tool, bool replayed) {
  // It opened only to reach a worker, so its caller gets the refusal that any other would.
  for (const Code code : {Code::precondition_failed, Code::facts_unavailable, Code::limit_exceeded, Code::forbidden}) {
    if (!op.is_provisional || op.error_code != name_of(code)) continue;
    Answer answer = refusal(code, op.message);
    answer.operation_id = op.id;
    return answer;
  }
  Answer answer{.ok = op.status == Status::succeeded && !op.is_being_undone() && !op.hold_has_lapsed(),
                .status = op.status,
                .replayed = replayed,
                .operation_id = op.id,
                .outcome_id = op.outcome_id,
                .result = op.result,
                .message = tool.read_only && is_settled(op.status) ? read_message(op) : write_message(op, replayed)};
  answer.lapses_at = lapses_at(op);
  if (!answer.lapses_at.empty() && answer.ok && op.hold->state == Hold::State::held)
    append(answer.message, " It is only held, and lapses at ", answer.lapses_at, " unless it is confirmed.");
  if (answer.ok && op.hold && op.hold->state == Hold::State::uncertain)
    answer.message += " It is only held, for a time that is not known, unless it is confirmed.";
  if (!op.note.empty() && op.status != Status::awaiting_approval)
    append(answer.message, " The approver's note: ", op.note);
  if (op.status == Status::failed) answer.error = Problem{op.error_code, op.message};
  if (tool.read_only) {
    answer.source = op.tool;
    answer.read_at = format_time(op.updated_at);
    if (answer.ok) answer.found = !op.absent;
  }
  return answer;
}

Answer refusal(Code code, const std::string& problem) {
  return {.message = concat(problem, advice_for(code)), .error = Problem{std::string(name_of(code)), problem}};
}

Answer refusal(const Error& error) { return refusal(error.code(), error.what()); }

Answer conflict_with(const Operation& op, std::vector<std::string> fields) {
  Answer answer =
      refusal(Code::conflict, concat("This write was already asked for with another ", excerpt(join(fields, ", ")),
                                     ", and that operation is ", name_of(op.status), "."));
  answer.message +=
      " Nothing was sent. Repeat the first call to learn its outcome; do not change other values to get past this.";
  answer.operation_id = op.id;
  if (fields.size() > differences_named_max) fields.resize(differences_named_max);
  answer.error->fields = std::move(fields);
  return answer;
}

Answer busy_with(const Operation& holder) {
  const std::string earlier = concat("An earlier ", holder.tool, " on ", holder.resource);
  Answer answer = refusal(Code::resource_busy, earlier + (holder.took_effect() ? " took effect, and nobody was told."
                                                                               : " is not settled yet."));
  answer.operation_id = holder.id;
  if (holder.took_effect()) {
    answer.outcome_id = holder.outcome_id;
    answer.result = holder.result;
    answer.message +=
        " Its result is here, and this call was not sent. Call again only if a further write is really wanted.";
  } else if (holder.status == Status::queued) {
    answer.message += " It waits to be sent, so this call was not. Repeat the earlier call to learn its outcome first.";
  } else {
    answer.message +=
        " It may have taken effect, so this call was not sent. Repeat the earlier call to learn its outcome first.";
  }
  return answer;
}

Answer being_undone(const Operation& op) {
  const bool has_failed = op.outstanding() == Outstanding::undo_failed;
  Answer answer = refusal(Code::resource_busy,
                          concat("The earlier ", op.tool, op.hold_has_lapsed() ? " has lapsed" : " is to be undone",
                                 has_failed ? ", and taking it back has failed." : ", and is still being taken back."));
  answer.operation_id = op.id;
  answer.message += has_failed
                        ? " Nothing was sent. Say that a person has to check, and do not rely on the earlier one."
                        : " Nothing was sent. That may need a person. Repeat exactly this call later.";
  return answer;
}

Answer lost_while_watched() { return {.status = Status::unknown, .message = watched_message(true)}; }

Answer similar_to(const Operation& earlier, const Tool& tool) {
  const std::string amount = amount_text(earlier, tool);
  Answer answer =
      refusal(Code::similar,
              concat("A ", earlier.tool, amount.empty() ? "" : " of ", amount, " on the same resource ",
                     earlier.status == Status::pending ? "was accepted, and is still pending at " : "took effect at ",
                     format_time(earlier.updated_at), "."));
  answer.operation_id = earlier.id;
  answer.outcome_id = earlier.outcome_id;
  answer.result = earlier.result;
  append(answer.message, " Its result is here, and this call was not sent. Only if the user wants a further one, call ",
         R"(again with "repeat_of": ")", earlier.id, "\".");
  return answer;
}

}  // namespace opledger
