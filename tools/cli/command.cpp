#include "command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "io/pipe.hpp"

namespace opledger {
namespace {

int interrupted_pipe = -1;

void on_signal(int number) {
  std::signal(number, SIG_DFL);
  if (write(interrupted_pipe, "!", 1) < 0) _exit(exit_status::failed);
}

}  // namespace

Duration Arguments::duration(const std::string& name, Duration otherwise) const {
  if (!has(name)) return otherwise;
  const auto span = (*this)[name] == "0" ? 0ms : parse_duration((*this)[name]);
  if (!span) throw Error(Code::bad_request, concat("--", name, " must be a duration with a unit, such as 30s or 5m."));
  return *span;
}

Settings Arguments::settings() const {
  const std::string path = has("config") ? (*this)["config"] : "opledger.yaml";
  // The Python and TypeScript clients keep a ledger here with no configuration at all.
  const bool needs_none = !has("config") && !std::filesystem::exists(path) &&
                          (has("store") || has("local") || std::filesystem::exists("ledger-data"));
  Settings settings = needs_none ? Settings::from({"the defaults"}, ".") : Settings::load(path);
  if (has("store"))
    settings.store = Settings::from({"--store", Json::object({{"store", (*this)["store"]}})}, ".").store;
  return settings;
}

Task<> until_interrupted(IoLoop& loop) {
  std::array<int, 2> ends{};
  require(pipe2(ends.data(), O_CLOEXEC) == 0, "a pipe for signals");
  interrupted_pipe = ends[1];
  for (const int number : {SIGTERM, SIGINT}) std::signal(number, on_signal);
  Pipe pipe(loop, ends[0]);
  const Promise<> interrupted;
  pipe.await_readable([interrupted] { interrupted.set(); });
  co_await interrupted.future();
}

}  // namespace opledger
