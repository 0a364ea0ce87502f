#include "rehearsal/stage.hpp"

#include <random>

#include "engine/engine.hpp"
#include "json/text.hpp"
#include "reading.hpp"
#include "store/memory.hpp"

namespace opledger::rehearsal {
namespace {

using Action = Fate::Action;
using Ending = RecordedCall::Ending;

// Time passes only when nothing else can happen.
class InstantLoop final : public Loop {
 public:
  [[nodiscard]] Instant now() const override { return {time, time, 1}; }
  std::uint64_t random() override { return dice_(); }
  void post(Work work) override { after(0ms, std::move(work)); }
  void cancel(TimerId timer) override { timers_.erase(timer); }
  TimerId after(Duration delay, Work work) override {
    return timers_.emplace(TimerId{time + std::max(delay, 0ms), ++timers_made_}, std::move(work)).first->first;
  }
  void offload(Work work, Work done) override {
    work();
    post(std::move(done));
  }

  template <class T>
  T finish(Task<T> task) {
    Future<T> future = scope_.start(std::move(task));
    while (!timers_.empty() && (!future.await_ready() || timers_.begin()->first.first <= time)) {
      auto next = timers_.extract(timers_.begin());
      time = std::max(time, next.key().first);
      next.mapped()();
    }
    require(future.await_ready(), "a rehearsal waits for nothing but time");
    return future.await_resume();
  }

  Duration time = 24h;

 private:
  std::mt19937_64 dice_;  // NOLINT(bugprone-random-generator-seed): one recording always gives one report.
  std::map<TimerId, Work> timers_;
  std::uint64_t timers_made_ = 0;
  Scope scope_;
};

struct Understudy final : Executor {
  Task<Verdict> run(Job /*job*/) override {
    has_run = true;
    co_return verdict;
  }

  Verdict verdict;
  bool has_run = false;
};

struct Role {
  OutcomeReader outcome;
  bool proves_absence, may_resend;
};

// A recording has no facts, and cannot answer a call that the ledger would make of its own accord.
Tool for_rehearsal(Tool tool, const std::shared_ptr<Understudy>& understudy) {
  const auto needs_facts = [](const std::optional<Bound>& bound) { return bound && bound->is_from_facts(); };
  std::erase_if(tool.limits,
                [&](const Limit& limit) { return needs_facts(limit.max_amount) || needs_facts(limit.max_count); });
  if (tool.approval && needs_facts(tool.approval->above)) tool.approval.reset();
  if (tool.approval) tool.approval->approvers = 1;
  tool.undo.reset();
  tool.pause_on.clear();
  tool.provider = {};
  tool.watch = tool.needs_caller = false;
  tool.send = Step{understudy, tool.name};
  tool.request = freeze("rehearsal", {"args"});
  return tool;
}

Verdict verdict_for(const RecordedCall& call, const Role& role) {
  if (call.ending == Ending::refused || (call.ending == Ending::error && role.proves_absence))
    return Verdict::failed(call.text);
  if (call.ending == Ending::error) return {.message = excerpt(call.text, 2000), .answered = true};
  if (call.ending == Ending::lost)
    return role.proves_absence || role.may_resend ? Verdict::succeeded() : Verdict::unknown(call.text);
  if (!call.outcome_id.empty()) return Verdict::succeeded(call.outcome_id);
  const Json result = try_parse_json(call.text).value_or(call.text);
  return Verdict::succeeded(role.outcome.read(role.outcome.unwrap(result), {.arguments = call.arguments}).outcome_id);
}

}  // namespace

class Stage::Parts {
 public:
  explicit Parts(const ToolDeclarations& declarations)
      : engine_(loop_, store_, loop_.finish(open_header(store_, loop_))) {
    store_.keeps_events = false;
    Configuration configuration{.origin = "rehearsal"};
    for (const auto& [name, declaration] : declarations) {
      const Field field(declaration, child_pointer("/tools", name));
      Tool tool = read_tool(name, field);
      const ProviderFacts& provider = tool.provider;
      roles_.emplace(name, Role{OutcomeReader(field["outcome"]), field["lookup"] && provider.commit_within,
                                provider.key_lifetime || provider.idempotent});
      configuration.tools.push_back(std::make_shared<const Tool>(for_rehearsal(std::move(tool), understudy_)));
    }
    engine_.hooks().on_event = [this](const Operation& op, const Event& event) {
      if (event.type == EventType::call) resource_ = op.folded_resource.empty() ? op.resource : op.folded_resource;
      if (op.status == Status::reversed && !op.undone_by.empty()) undone_ = op.id;
    };
    loop_.finish(configure(configuration));
  }

  std::vector<Fate> play(const Conversation& conversation) {
    forget_history();
    std::vector<Fate> fates;
    const Duration began = loop_.time;
    for (const auto& call : conversation) {
      loop_.time = std::max(loop_.time, began + (call.at - conversation.front().at));
      fates.push_back(play(call, fates.size()));
    }
    return fates;
  }

 private:
  Task<bool> configure(const Configuration& configuration) {
    co_await engine_.configure(configuration);
    co_return true;
  }

  void forget_history() {
    opened_by_.clear();
    auto& records = store_.contents.records;
    for (auto next = records.begin(); next != records.end();) {
      const char kind = next->first.front();
      const auto end = records.lower_bound(std::string(1, static_cast<char>(kind + 1)));
      const bool stays =
          kind == keys::state.front() || kind == keys::catalog || kind == keys::revision || kind == keys::frozen;
      next = stays ? end : records.erase(next, end);
    }
  }

  [[nodiscard]] std::optional<std::size_t> call_that_opened(const std::string& operation_id) const {
    const auto found = opened_by_.find(operation_id);
    return found == opened_by_.end() ? std::nullopt : std::optional(found->second);
  }

  Fate play(const RecordedCall& recorded, std::size_t index) {
    const auto tool = engine_.catalog().find_configured(recorded.tool);
    if (!tool || tool->read_only) return {tool ? Action::read : Action::left_out};
    understudy_->verdict = verdict_for(recorded, roles_.at(tool->name));
    understudy_->has_run = false;
    resource_ = undone_ = "";
    const Caller caller{.token = "model",
                        .is_present = [&] { return recorded.ending != Ending::lost || !understudy_->has_run; }};
    const Call call{recorded.tool, recorded.arguments, std::to_string(index), recorded.context, "", "", 1ms};
    Answer answer = loop_.finish(engine_.call(caller, call)).answer;
    Fate fate{answer.status == Status::awaiting_approval ? Action::approval
              : understudy_->has_run                     ? Action::sent
              : answer.status == Status::refused         ? Action::refused
                                                         : Action::replayed};
    if (fate.is_stopped()) {
      fate.because_of = call_that_opened(answer.operation_id);
      if (fate.action == Action::refused) fate.code = answer.error->code;
      if (!answer.ok) fate.reason = excerpt(answer.message, 600);
      return fate;
    }
    if (fate.action == Action::approval) approve(answer.operation_id, caller, call);
    opened_by_.emplace(answer.operation_id, index);
    for (const auto& item : answer.items) opened_by_.emplace(item.operation_id, index);
    const auto op = loop_.finish(read_operation(store_, answer.operation_id));
    fate.needs_review = op && op->in_doubt();
    fate.outcome_id = understudy_->verdict.outcome_id;
    fate.resource = resource_;
    fate.undoes = call_that_opened(undone_);
    return fate;
  }

  // It really ran, so it is taken to be approved, and its caller to come back for the outcome.
  void approve(const std::string& operation_id, const Caller& caller, const Call& call) {
    const Caller approver{.token = "approver"};
    try {
      (void)loop_.finish(engine_.rule(approver, Verb::approve, operation_id, {}));
    } catch (const Error&) {
      // A doubt holds its resource, so it goes on waiting.
      return;
    }
    if (understudy_->verdict.kind == Verdict::Kind::succeeded &&
        engine_.catalog().find_configured(call.tool)->repeat.kind != Repeat::Kind::always)
      (void)loop_.finish(engine_.call(caller, call));
  }

  InstantLoop loop_;
  VolatileStore store_;
  Engine engine_;
  std::shared_ptr<Understudy> understudy_ = std::make_shared<Understudy>();
  std::map<std::string, Role> roles_;
  std::map<std::string, std::size_t> opened_by_;
  std::string resource_, undone_;  // Of the call that is being played.
};

Stage::Stage(const ToolDeclarations& declarations) : parts_(std::make_unique<Parts>(declarations)) {}
Stage::~Stage() = default;

std::vector<Fate> Stage::play(const Conversation& conversation) { return parts_->play(conversation); }

}  // namespace opledger::rehearsal
