#include "store/postgres_connection.hpp"

#include <libpq-fe.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "opledger/error.hpp"

namespace opledger {
namespace {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

bool is_ok(const Result& result) {
  return PQresultStatus(result.get()) == PGRES_COMMAND_OK || PQresultStatus(result.get()) == PGRES_TUPLES_OK;
}

}  // namespace

PostgresConnection::PostgresConnection(std::string url) : url_(std::move(url)), connection_(nullptr, PQfinish) {
  // libpq's own message would quote the URL, with its password.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(PQconninfoParse(url_.c_str(), nullptr),
                                                                            PQconninfoFree);
  if (!parsed) throw Error(Code::bad_configuration, "store is not a valid PostgreSQL URL.");
}

void PostgresConnection::fail() {
  const std::string_view message = PQerrorMessage(connection_.get());
  // Later lines can quote a row.
  const std::string cause = excerpt(message.substr(0, message.find('\n')));
  close();
  throw Error(Code::store_unavailable, concat("The database failed: ", cause, "."));
}

bool PostgresConnection::ensure_open() {
  if (connection_) return false;
  // The URL comes last, so that it can override these.
  const std::array<const char*, 8> names{
      "connect_timeout",      "tcp_user_timeout",          "keepalives_idle", "client_encoding",
      "target_session_attrs", "fallback_application_name", "dbname",          nullptr};
  const std::array<const char*, 8> values{"5", "10000", "5", "UTF8", "read-write", "opledger", url_.c_str(), nullptr};
  connection_.reset(PQconnectdbParams(names.data(), values.data(), 1));
  prepared_.clear();
  if (PQstatus(connection_.get()) != CONNECTION_OK) fail();
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  return true;
}

PostgresConnection::Table PostgresConnection::query(const char* sql, const std::vector<std::string>& parameters) {
  const auto index = static_cast<std::size_t>(std::find(prepared_.begin(), prepared_.end(), sql) - prepared_.begin());
  const std::string name = concat("opledger_", index);
  if (index == prepared_.size()) {
    if (!is_ok(Result(PQprepare(connection_.get(), name.c_str(), sql, 0, nullptr), PQclear))) fail();
    prepared_.push_back(sql);
  }
  std::vector<const char*> values;
  values.reserve(parameters.size());
  for (const auto& parameter : parameters) values.push_back(parameter.c_str());
  const Result result(PQexecPrepared(connection_.get(), name.c_str(), static_cast<int>(values.size()), values.data(),
                                     nullptr, nullptr, 0),
                      PQclear);
  if (!is_ok(result)) fail();
  Table table(PQntuples(result.get()));
  for (int row = 0; row < std::ssize(table); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      table[row].emplace_back(PQgetvalue(result.get(), row, column), PQgetlength(result.get(), row, column));
    }
  }
  return table;
}

void PostgresConnection::execute(const char* sql) {
  if (!is_ok(Result(PQexec(connection_.get(), sql), PQclear))) fail();
}

void PostgresArray::add(std::string_view item) {
  text_ += text_.size() > 1 ? ",\"" : "\"";
  for (const char c : item) {
    if (c == '"' || c == '\\') text_ += '\\';
    text_ += c;
  }
  text_ += '"';
}

}  // namespace opledger
