#pragma once

#include <memory>
#include <string>
#include <vector>

struct pg_conn;
struct pg_result;

#include "base/time.hpp"

namespace opledger {

/// One blocking connection. Every failure throws `store_unavailable`, and the next use connects again.
/// A database that stays silent for `patience` has failed.
class PostgresConnection {
 public:
  using Table = std::vector<std::vector<std::string>>;

  /// Throws `bad_configuration` for a URL that cannot be read. It does not connect yet.
  explicit PostgresConnection(std::string url, Duration patience = 5s);

  /// Connects if it must; true if it did.
  bool ensure_open();
  void close() { connection_.reset(); }
  /// `sql` is prepared the first time that it is used.
  Table query(const char* sql, const std::vector<std::string>& parameters = {});
  /// Several statements, with no parameters.
  void execute(const char* sql);
  /// Whether the database warned during the last statement.
  [[nodiscard]] bool was_warned() const { return was_warned_; }

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  [[noreturn]] void fail(std::string_view message);
  Result finish(int was_sent, std::size_t bytes);
  void await_socket(short events, Duration limit);

  std::string url_;
  Duration patience_;
  bool was_warned_ = false;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::vector<const char*> prepared_;
};

/// Builds the text of an array parameter.
class PostgresArray {
 public:
  void add(std::string_view item);
  [[nodiscard]] std::string finish() { return std::move(text_) + '}'; }

 private:
  std::string text_ = "{";
};

}  // namespace opledger
