#pragma once

#include <map>
#include <optional>
#include <vector>

#include "io/pipe.hpp"

namespace opledger {

struct Command {
  std::vector<std::string> words;
  std::string folder;
  std::map<std::string, std::string> environment;  // Added to ours.
  std::vector<std::string> withheld;               // Variables of ours that it must not see.
  bool is_quiet = false;                           // What it writes to standard error is thrown away.
};

/// A program in a process group of its own, with pipes for its input and output. The group is killed if we die, so that
/// it cannot write after its recorded deadline. It never sees the ledger's own token.
class Child {
 public:
  /// Throws Error if it could not be started, in which case none of it ran.
  Child(IoLoop& loop, const Command& command);
  Child(const Child&) = delete;
  ~Child();

  [[nodiscard]] Pipe& input() { return *input_; }
  [[nodiscard]] Pipe& output() { return *output_; }
  /// Its exit status, or 128 and the signal's number. Whatever it left running in its group is killed.
  Future<int> exited();
  void kill() const;
  [[nodiscard]] int id() const { return id_; }

 private:
  int reap();

  int id_ = 0, keeper_ = 0;
  std::optional<Pipe> input_, output_, process_, lifeline_;
};

/// Starts a program that outlives us, with no input or output.
void start_detached(const Command& command);

inline constexpr std::size_t command_output_bytes_max = 4 << 20;

struct Finished {
  int status = 0;
  std::string output;
  std::string problem;  // Set if it was killed for taking too long or printing too much.
};

/// Throws as Child does.
Task<Finished> run_command(IoLoop& loop, Command command, std::string input, Duration timeout);

}  // namespace opledger
