#include "rules/facts.hpp"

#include "rules/limits.hpp"

namespace opledger {
namespace {

constexpr std::int64_t failures_recorded_max = 3;

// Empty if what it refers to is missing, or is no currency.
std::string currency_of(const Entry& entry) {
  const Bindings bindings = bindings_of(entry.op);
  for (const auto& part : entry.tool->currency.parts()) {
    if (part.reference && !part.reference->resolve(bindings).is_string()) return {};
  }
  std::string currency = entry.tool->currency.canonical_text(bindings);
  return currency.size() <= currency_bytes_max ? currency : "";
}

[[noreturn]] void refuse_unreadable(std::string_view cause = "") {
  throw Error(Code::facts_unavailable, concat("The facts that this write depends on could not be read.", cause));
}

// Throws Error unless they allow the write.
void take_facts(Change& change, Entry& entry, const Verdict& read) {
  Operation& op = entry.op;
  // The cause is only for the record, since it may quote another customer's order.
  if (read.kind != Verdict::Kind::succeeded) refuse_unreadable();
  if (read.absent) throw Error(Code::precondition_failed, "There is no record of what this write is for.");
  if (!read.result.is_object()) refuse_unreadable(" They are not a JSON object.");
  if (read.result.size_in_bytes() > facts_bytes_max) refuse_unreadable(" They are larger than 1 MiB.");
  op.facts = read.result;

  const auto check = [tool = entry.tool, bindings = bindings_of(op)](const Names&) {
    return tool->unmet_condition ? tool->unmet_condition(bindings) : std::nullopt;
  };
  // The value is not named, since it may be another customer's.
  if (const auto place = change.result_of("facts", op.facts.size_in_bytes() + op.arguments.size_in_bytes(), check))
    throw Error(Code::precondition_failed, concat("The facts do not meet the condition on ", *place, "."));

  if (entry.tool->currency_from != CurrencyFrom::facts) return;
  std::string currency = currency_of(entry);
  if (currency.empty()) refuse_unreadable(" They name no currency.");
  if (op.currency.empty()) op.currency = currency;
  if (lowercase(op.currency) != lowercase(currency))
    throw Error(Code::precondition_failed, "The currency is no longer the one that it was asked for in.");
}

// Gives what the event is to say beside the facts.
Json weigh(Change& change, Entry& entry, const Verdict* read) {
  Operation& op = entry.op;
  std::string reason;
  try {
    if (op.is_provisional) {
      reason = judge_new_write(change, entry, read, op.follows_denial);
    } else {
      take_facts(change, entry, *read);
      check_limits_again(change, entry);
      entry.wake_in(0ms);
    }
  } catch (const Error& error) {
    // Somebody has approved it, so it is not given up for what may pass.
    if (error.code() == Code::facts_unavailable && !op.is_provisional) {
      op.message = error.what();
      entry.wake_in(std::max(entry.backoff(), std::min(read->retry_after, retry_after_max)));
    } else {
      entry.fail(name_of(error.code()), error.what());
    }
    return Json::object(
        {{error.code() == Code::facts_unavailable ? "error" : "reason", with_cause(error.what(), read)}});
  }
  op.is_provisional = op.follows_denial = false;
  op.facts_wanted.reset();
  op.message.clear();
  op.rounds = 0;
  Json data = Json::object();
  data.add("reason", reason);
  return data;
}

}  // namespace

std::string with_cause(const std::string& refusal, const Verdict* read) {
  if (read == nullptr || read->kind == Verdict::Kind::succeeded) return refusal;
  return concat(refusal, ' ', excerpt(read->message));
}

std::string judge_new_write(Change& change, Entry& entry, const Verdict* read, bool follows_denial) {
  Operation& op = entry.op;
  if (read != nullptr) take_facts(change, entry, *read);
  const auto reason = count_new_write(change, entry, follows_denial);
  if (!reason) {
    entry.wake_in(0ms);
    return {};
  }
  op.status = Status::awaiting_approval;
  op.admitted = op.age.likely;
  op.next_step.reset();
  if (entry.tool->approval && entry.tool->approval->approvers > 1) op.approvers = entry.tool->approval->approvers;
  return *reason;
}

void make_provisional(Entry& entry, bool follows_denial) {
  entry.op.is_provisional = true;
  entry.op.follows_denial = follows_denial;
  entry.op.facts_wanted = 0ms;
  entry.wake_in(0ms);
}

void on_facts(Change& change, Entry& entry, const Inquiry& inquiry, const Verdict& read) {
  const Operation& op = entry.op;
  // What was asked for before an approval or a pause says nothing of the time after it.
  if (op.status != Status::queued || !op.facts_wanted || inquiry.began < *op.facts_wanted || op.is_held) return;
  // A node that lacks the tool would find no rule to apply.
  if (!entry.tool->facts) return;
  entry.is_edited = true;
  Json data = weigh(change, entry, &read);
  const bool has_new_currency = !op.currency.empty() && !entry.stored.has_currency;
  if (op.status == Status::queued && op.rounds > failures_recorded_max && !has_new_currency) return;
  if (read.kind == Verdict::Kind::succeeded && read.result.size_in_bytes() <= facts_bytes_max)
    data.set("facts", read.absent ? Json() : read.result);
  entry.record(EventType::facts, std::move(data));
}

void do_without_facts(Change& change, Entry& entry) {
  Operation& op = entry.op;
  if (op.status != Status::queued || !op.facts_wanted || entry.tool->facts || !entry.tool->send) return;
  entry.is_edited = true;
  if (!op.is_provisional) return op.facts_wanted.reset();
  entry.record(EventType::facts, weigh(change, entry, nullptr));
}

void learn_currency(Entry& entry) {
  Operation& op = entry.op;
  if (entry.events.empty() || entry.stored.has_currency) return;
  if (entry.tool->currency_from == CurrencyFrom::outcome && !op.result.is_null()) op.currency = currency_of(entry);
  entry.events.front().learns_currency = !entry.is_new && !op.currency.empty();
}

}  // namespace opledger
