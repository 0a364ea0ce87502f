#include "local/command.hpp"

#include "base/background.hpp"
#include "base/text.hpp"
#include "io/child.hpp"
#include "secrets.hpp"
#include "tool/keys.hpp"

namespace opledger {
namespace {

class CommandExecutor final : public Executor {
 public:
  CommandExecutor(const StepDeclaration& declaration, const Surroundings& surroundings)
      : purpose_(declaration.purpose), surroundings_(surroundings), words_(declaration.step["command"]) {
    declaration.step.allow_only(config_keys::command_step);
    const Field words = declaration.step["command"];
    if (words.json().items().empty()) words.refuse("must be a list: the program and its arguments. No shell reads it.");
    (void)words.texts();
    references_ = references_in(words);
    for (const auto& name : references_) {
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
    const auto read = [&] {
      Verdict verdict;
      try {
        const Json printed = Json::parse(finished.output);
        verdict = purpose_ == Purpose::facts ? read_facts(printed, finished) : read_report(Field(printed));
      } catch (const Error& error) {
        verdict = Verdict::unknown(concat(trouble_with(finished), " It printed no report: ", error.what()));
        verdict.oversized = finished.output.size() > command_output_bytes_max;
      }
      secrets_of(job).strike_out(verdict);
      return verdict;
    };
    co_return co_await compute_by_size(surroundings_.loop, finished.output.size(), read);
  }

  Task<Findings> find(Job job) override {
    try {
      const Finished finished = co_await execute(job);
      const Duration pause = finished.output.size() > command_output_bytes_max ? oversized_pause : 0ms;
      if (finished.status != 0 || pause > 0ms)
        co_return Findings{.error = trouble_with(finished), .retry_after = pause};
      const auto read = [&] {
        Findings findings = read_findings(Field(Json::parse(finished.output)), nullptr,
                                          purpose_ == Purpose::listing ? listing_matches_max : lookup_matches_max);
        const Secrets secrets = secrets_of(job);
        findings.error = secrets.struck_out(findings.error);
        for (auto& found : findings.found) secrets.strike_out(found.verdict);
        return findings;
      };
      co_return co_await compute_by_size(surroundings_.loop, finished.output.size(), read);
    } catch (const Error& error) {
      co_return Findings{.error = error.what()};
    }
  }

 private:
  // Only its exit status counts.
  [[nodiscard]] bool is_plain() const { return purpose_ == Purpose::authorize || purpose_ == Purpose::notify; }

  [[nodiscard]] Secrets secrets_of(const Job& job) const {
    Secrets secrets;
    secrets.add_named(references_, job.bindings);
    return secrets;
  }

  static Verdict read_facts(const Json& printed, const Finished& finished) {
    if (finished.status != 0 || !finished.problem.empty()) return Verdict::unknown(trouble_with(finished));
    return carries_error(printed) ? Verdict::unknown("It printed an error: " + excerpt(printed.dump(), 8000))
                                  : as_facts(printed);
  }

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
                                    : purpose_ == Purpose::facts   ? "facts"
                                                                   : "send";
    Json input = is_plain() ? payload_for(purpose_, job.bindings) : describe_job(action, job.bindings, left);
    if (purpose_ == Purpose::listing) input.set("since", format_time(job.bindings.since));
    Command command{.words = Field(words_.value(job.bindings)).texts(), .folder = surroundings_.folder};
    return run_command(surroundings_.loop, std::move(command), input.dump() + '\n', left);
  }

  Purpose purpose_;
  const Surroundings& surroundings_;
  JsonTemplate words_;
  std::vector<std::string> references_;
};

}  // namespace

std::shared_ptr<Executor> make_command(const StepDeclaration& declaration, const Surroundings& surroundings) {
  return std::make_shared<CommandExecutor>(declaration, surroundings);
}

}  // namespace opledger
