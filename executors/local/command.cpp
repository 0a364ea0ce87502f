#include "local/command.hpp"

#include "base/text.hpp"
#include "io/child.hpp"

namespace opledger {
namespace {

class CommandExecutor final : public Executor {
 public:
  CommandExecutor(const StepDeclaration& declaration, const Surroundings& surroundings)
      : purpose_(declaration.purpose), surroundings_(surroundings), words_(declaration.step["command"]) {
    declaration.step.allow_only({"command"});
    const Field words = declaration.step["command"];
    if (words.json().items().empty()) words.refuse("must be a list: the program and its arguments. No shell reads it.");
    (void)words.texts();
    for (const auto& name : references_in(words)) {
      if (!Reference{name}.is_secret())
        words.refuse("may refer only to ${env.…} and ${tenant.…}. The call comes as JSON on standard input.");
    }
  }

  Task<Verdict> run(Job job) override {
    Finished finished;
    try {
      finished = co_await execute(job);
    } catch (const Error& error) {
      co_return Verdict::retry_later(error.what());
    }
    if (is_plain()) co_return finished.status == 0 ? Verdict::succeeded() : Verdict::unknown(trouble_with(finished));
    try {
      co_return read_report(Field(Json::parse(finished.output)));
    } catch (const Error& error) {
      co_return Verdict::unknown(concat(trouble_with(finished), " It printed no report: ", error.what()));
    }
  }

  Task<Findings> find(Job job) override {
    try {
      const Finished finished = co_await execute(job);
      if (finished.status != 0) co_return Findings{.error = trouble_with(finished)};
      co_return read_findings(Field(Json::parse(finished.output)));
    } catch (const Error& error) {
      co_return Findings{.error = error.what()};
    }
  }

 private:
  // Only its exit status counts.
  [[nodiscard]] bool is_plain() const { return purpose_ == Purpose::authorize || purpose_ == Purpose::notify; }

  static std::string trouble_with(const Finished& finished) {
    return !finished.problem.empty() ? finished.problem
                                     : concat("The command ended with status ", finished.status, ".");
  }

  Task<Finished> execute(const Job& job) {
    const Duration left = job.deadline - surroundings_.loop.now().steady;
    if (left <= 0ms) throw Error(Code::overloaded, "The deadline passed before the command could start.");
    const std::string_view action = purpose_ == Purpose::poll      ? "poll"
                                    : purpose_ == Purpose::lookup  ? "lookup"
                                    : purpose_ == Purpose::listing ? "listing"
                                                                   : "send";
    Json input = is_plain() ? payload_for(purpose_, job.bindings) : describe_job(action, job.bindings, left);
    if (purpose_ == Purpose::listing) input.set("since", format_time(job.bindings.since));
    Command command{.words = Field(words_.value(job.bindings)).texts(), .folder = surroundings_.folder};
    return run_command(surroundings_.loop, std::move(command), input.dump() + '\n', left);
  }

  Purpose purpose_;
  const Surroundings& surroundings_;
  JsonTemplate words_;
};

}  // namespace

std::shared_ptr<Executor> make_command(const StepDeclaration& declaration, const Surroundings& surroundings) {
  return std::make_shared<CommandExecutor>(declaration, surroundings);
}

}  // namespace opledger
