#include "io/pipe.hpp"

#include <poll.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/write.hpp>
#include <csignal>

namespace opledger {

namespace asio = boost::asio;
using boost::system::error_code;

struct Pipe::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, int descriptor) : stream(context, descriptor) {}

  void read_more() {
    stream.async_read_some(asio::buffer(incoming),
                           [self = shared_from_this()](const error_code& error, std::size_t size) {
                             if (self->is_abandoned) return;
                             self->on_data({self->incoming.data(), size});
                             if (!error && !self->is_abandoned) self->read_more();
                           });
  }

  void write_more() {
    if (!writing.empty()) return;
    if (queued.empty()) {
      if (is_finishing) close();
      return;
    }
    writing.swap(queued);
    asio::async_write(stream, asio::buffer(writing), [self = shared_from_this()](const error_code& error, std::size_t) {
      self->writing.clear();
      if (error) self->queued.clear();
      self->write_more();
    });
  }

  void close() {
    error_code error;
    error = stream.close(error);
  }

  asio::posix::stream_descriptor stream;
  std::array<char, 16 << 10> incoming{};
  std::function<void(std::string_view)> on_data;
  std::string writing, queued;
  bool is_finishing = false;
  bool is_abandoned = false;
};

Pipe::Pipe(IoLoop& loop, int descriptor) : state_(std::make_shared<State>(loop.context(), descriptor)) {}

Pipe::~Pipe() {
  state_->is_abandoned = true;
  state_->close();
}

void Pipe::read(std::function<void(std::string_view)> on_data) {
  state_->on_data = std::move(on_data);
  state_->read_more();
}

void Pipe::await_readable(std::function<void()> on_ready) {
  state_->stream.async_wait(asio::posix::descriptor_base::wait_read,
                            [this, state = state_, on_ready = std::move(on_ready)](const error_code&) {
                              if (state->is_abandoned) return;
                              // Asio can pass on an event that was meant for a descriptor that has since been closed.
                              pollfd watched{state->stream.native_handle(), POLLIN, 0};
                              poll(&watched, 1, 0) > 0 ? on_ready() : await_readable(on_ready);
                            });
}

void Pipe::write(std::string_view bytes) {
  // A reader that has gone must not end a program that embeds the library.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  state_->queued += bytes;
  state_->write_more();
}

bool Pipe::is_flushed() const { return state_->writing.empty(); }

void Pipe::finish() {
  state_->is_finishing = true;
  state_->write_more();
}

}  // namespace opledger
