#pragma once

#include <string_view>

/// Lines go to standard error. They may name operations and tools, never arguments, results or secrets.
namespace opledger::log {

/// "debug", "info", "warn", "error" or "off". The default is "warn"; OPLEDGER_LOG overrides both.
void set_level(std::string_view level);
[[nodiscard]] bool debug_enabled();

void debug(std::string_view line);
void info(std::string_view line);
void warn(std::string_view line);
void error(std::string_view line);

/// Keeps the line until `flush`, or until another line is written.
void hold_info(std::string_view line);
void flush();

}  // namespace opledger::log
