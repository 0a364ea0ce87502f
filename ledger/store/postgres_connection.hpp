#pragma once

#include <memory>
#include <string>
#include <vector>

struct pg_conn;

namespace opledger {

/// One blocking connection. Every failure throws `store_unavailable`, and the next use connects again.
class PostgresConnection {
 public:
  using Table = std::vector<std::vector<std::string>>;

  explicit PostgresConnection(std::string url);

  /// Connects if it must; true if it did.
  bool ensure_open();
  void close() { connection_.reset(); }
  /// `sql` is prepared the first time that it is used.
  Table query(const char* sql, const std::vector<std::string>& parameters = {});
  /// Several statements, with no parameters.
  void execute(const char* sql);

 private:
  [[noreturn]] void fail();

  std::string url_;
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
