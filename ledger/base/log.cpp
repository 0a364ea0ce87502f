#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace opledger::log {
namespace {

// spdlog's own sink for standard error makes a system call for each line.
class BufferedSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override { formatter_->format(message, lines_); }
  void flush_() override {
    std::fwrite(lines_.data(), 1, lines_.size(), stderr);
    lines_.clear();
  }

  spdlog::memory_buf_t lines_;
};

spdlog::level::level_enum chosen_level(std::string_view level) {
  const char* wanted = std::getenv("OPLEDGER_LOG");
  return spdlog::level::from_str(std::string(wanted != nullptr ? wanted : level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("opledger", std::make_shared<BufferedSink>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    made.set_level(chosen_level("warn"));
    return made;
  }();
  return instance;
}

void hold(spdlog::level::level_enum level, std::string_view line) {
  logger().log(level, spdlog::string_view_t(line.data(), line.size()));
}

void write(spdlog::level::level_enum level, std::string_view line) {
  hold(level, line);
  flush();
}

}  // namespace

void set_level(std::string_view level) { logger().set_level(chosen_level(level)); }
bool debug_enabled() { return logger().should_log(spdlog::level::debug); }
void debug(std::string_view line) { write(spdlog::level::debug, line); }
void info(std::string_view line) { write(spdlog::level::info, line); }
void hold_info(std::string_view line) { hold(spdlog::level::info, line); }
void warn(std::string_view line) { write(spdlog::level::warn, line); }
void error(std::string_view line) { write(spdlog::level::err, line); }
void flush() { logger().flush(); }

}  // namespace opledger::log
