#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>

namespace opledger::log {
namespace {

spdlog::level::level_enum chosen_level(std::string_view level) {
  const char* wanted = std::getenv("OPLEDGER_LOG");
  return spdlog::level::from_str(std::string(wanted != nullptr ? wanted : level));
}

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("opledger", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    made.set_level(chosen_level("warn"));
    return made;
  }();
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view line) {
  logger().log(level, spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace

void set_level(std::string_view level) { logger().set_level(chosen_level(level)); }
bool debug_enabled() { return logger().should_log(spdlog::level::debug); }
void debug(std::string_view line) { write(spdlog::level::debug, line); }
void info(std::string_view line) { write(spdlog::level::info, line); }
void warn(std::string_view line) { write(spdlog::level::warn, line); }
void error(std::string_view line) { write(spdlog::level::err, line); }

}  // namespace opledger::log
