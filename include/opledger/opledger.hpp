#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opledger/call.hpp"
#include "opledger/error.hpp"
#include "opledger/functions.hpp"
#include "opledger/json.hpp"
#include "opledger/query.hpp"

namespace opledger {

/// What is true of a provider. Leave out what you do not know: a doubt then goes to a person.
struct Provider {
  std::optional<Duration> key_lifetime{};   ///< It dedupes on the key for at least this long.
  std::optional<Duration> commit_within{};  ///< A request takes effect no later than this after its attempt ended.
  std::optional<Duration> read_lag{};       ///< Lookups see an effect no later than this after it happened.
};

/// A tool declared in code. Its members are the keys of a tool in `opledger.yaml`.
struct ToolConfig {
  std::string name{};
  std::string description{};
  std::string parameters{};  ///< A JSON Schema, as JSON or YAML.
  std::vector<std::string> identity{};
  std::vector<std::string> ignore{};
  std::string resource{};
  std::optional<Duration> timeout{};
  Provider provider{};
  std::string more{};  ///< Any other keys, as YAML.
  Functions functions{};
};

struct Config {
  std::string store = "ledger-data";  ///< A folder, or a postgresql:// URL.
  std::vector<ToolConfig> tools{};
  std::string more{};  ///< Any other top-level keys, as YAML.
};

/// An open ledger. It finishes old work in the background, and lets the command line reach it through its socket.
/// Every member is safe from any thread, except that blocking ones must not be used inside a `call_async` callback.
/// The destructor lets attempts in flight finish.
class Ledger {
 public:
  Ledger(Ledger&& other) noexcept;
  Ledger& operator=(Ledger&& other) noexcept;
  ~Ledger();

  /// Runs `call`, or answers it from the record. Whatever the answer reports survives a power cut.
  /// `unknown` and `refused` are answers, not errors.
  [[nodiscard]] Answer call(const Call& call);
  /// The same without blocking. `done` runs on the ledger's own thread, so it must be quick and must not throw.
  void call_async(Call call, std::function<void(Answer)> done);
  [[nodiscard]] std::future<Answer> call_async(Call call);

  // The rest give the JSON that the HTTP API gives, and throw Error where it refuses.

  /// Tool definitions for a model's API: "openai-responses", "openai-chat", "anthropic", "gemini" or "bedrock".
  [[nodiscard]] Json tools(const std::string& format);
  /// Runs the calls in a model's whole response. Append its `items` to the next request.
  [[nodiscard]] Json turn(const std::string& format, const Json& response, const Context& context = {},
                          bool skip_unknown = false);
  /// Does the record back these claims?
  [[nodiscard]] Json check(const Json& claims, const Context& context);
  [[nodiscard]] Json output_format(const std::string& output, const std::string& format);
  /// Reads a typed final answer out of a response, and checks it against the record.
  [[nodiscard]] Json check_output(const std::string& output, const std::string& format, const Json& response,
                                  const Context& context);

  [[nodiscard]] Json operation(const std::string& operation_id);
  /// With the events after `cursor`, which is the `next_cursor` of a history that was too long to give whole.
  [[nodiscard]] Json operation(const std::string& operation_id, const std::string& cursor);
  /// The operation, once it is settled or `at_most` has passed. A wait is cut to an hour.
  [[nodiscard]] Json wait(const std::string& operation_id, Duration at_most);
  [[nodiscard]] Json list(const Filter& filter = {});
  [[nodiscard]] Json events(const Filter& filter = {});
  [[nodiscard]] Json totals(const Filter& filter = {}, const std::vector<std::string>& by = {});
  /// What protection would do with the calls of tools that have `watch`.
  [[nodiscard]] Json report(const Filter& filter = {});
  [[nodiscard]] Json status();
  [[nodiscard]] Json verify(const std::string& earlier_head = {});

  Answer resolve(const std::string& operation_id, const Ruling& ruling);
  /// Where a tool needs several approvers, each `by` counts as one.
  Answer approve(const std::string& operation_id, const std::string& note, const std::string& by = {});
  Answer deny(const std::string& operation_id, const std::string& note, const std::string& by = {});
  Answer recheck(const std::string& operation_id);

  /// Takes writes back, newest first, and says how far that has come. A request takes no new write from then on.
  Json undo(const Undo& undo);
  /// Runs `work`. If that throws, it undoes the context's request, which must be set, and throws the same again.
  /// `undo` tells how that went; if the ledger could not record it, the log says so.
  void undo_on_error(const Context& context, const std::function<void()>& work);

  /// Once this returns, no node starts a send that it covers, until `resume`. Both give the pauses in force.
  Json pause(const Pause& pause = {});
  Json resume(const Pause& pause = {});

  /// Applies the file that it was opened from, as that is now. Throws Error, and then changes nothing.
  void reload();

  struct Parts;
  explicit Ledger(std::unique_ptr<Parts> parts);

 private:
  std::unique_ptr<Parts> parts_;
};

/// `functions` gives the steps of tools that the file declares without a `send`. Throws Error for a bad
/// configuration, or a store that is damaged or held by another process.
[[nodiscard]] Ledger open(const std::string& path, std::map<std::string, Functions> functions = {});
[[nodiscard]] Ledger open(const Config& config);

}  // namespace opledger
