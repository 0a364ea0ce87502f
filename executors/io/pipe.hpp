#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/io_loop.hpp"

namespace opledger {

/// One end of a pipe or socket, on the loop. It owns the descriptor. Nothing is called after it is destroyed.
class Pipe {
 public:
  Pipe(IoLoop& loop, int descriptor);
  Pipe(const Pipe&) = delete;
  ~Pipe();

  /// `on_data` is called for each piece, and at last with nothing.
  void read(std::function<void(std::string_view)> on_data);
  /// `on_ready` is called once, when there is something to read.
  void await_readable(std::function<void()> on_ready);
  /// Queues bytes. They are dropped if the other end has gone.
  void write(std::string_view bytes);
  [[nodiscard]] bool is_flushed() const;
  /// Closes it once all that was queued is written.
  void finish();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace opledger
