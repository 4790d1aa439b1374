#pragma once

#include "platform/odbc.hpp"
#include "targets/db/drivers/driver.hpp"
#include "targets/interruption.hpp"

#define ODBC(name) SPILE_LAZY(SPILE_ODBC_LIBRARY, SQL##name)

namespace spile {

/// Owns an environment, a connection or a statement.
class OdbcHandle {
 public:
  OdbcHandle(SQLSMALLINT type, SQLHANDLE parent);
  OdbcHandle(OdbcHandle&& other) noexcept
      : type_(other.type_), handle_(std::exchange(other.handle_, nullptr)) {}
  ~OdbcHandle();
  operator SQLHANDLE() const { return handle_; }

  /// Throws the handle's diagnostics unless `result` is a success or SQL_NO_DATA.
  SQLRETURN check(SQLRETURN result) const;
  /// Runs `call` on this statement, so that `stop` cancels it.
  void run_interruptibly(const std::stop_token& stop, const std::function<void()>& call) const {
    call_interruptibly(stop, call, [this] { ODBC(Cancel)(handle_); });
  }
  struct Diagnostic {
    std::string text;  ///< "STATE message"
    SQLINTEGER native_code = 0;
  };
  std::vector<Diagnostic> get_diagnostics() const;
  [[noreturn]] void throw_error() const;

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = nullptr;
};

inline SQLWCHAR* as_sqlwchar(std::u16string& text) { return reinterpret_cast<SQLWCHAR*>(text.data()); }

/// ODBC passes integers in pointer arguments.
inline SQLPOINTER as_pointer(std::size_t value) {
  return reinterpret_cast<SQLPOINTER>(value);  // NOLINT(performance-no-int-to-ptr)
}

/// The result of a statement that has run.
std::unique_ptr<ResultSet> make_odbc_result_set(OdbcHandle statement);

/// Runs `insert` with arrays of parameters, inside the transaction of `database`.
std::unique_ptr<BulkWriter> make_odbc_bulk_writer(const Database& database, OdbcHandle statement,
                                                  const std::string& insert, const RecordLayout& layout);

/// Uploads Parquet files to the stage of `table`, which is empty, and copies them in.
std::unique_ptr<BulkWriter> make_snowflake_bulk_writer(Database& database, const TableName& table,
                                                       const RecordLayout& layout, std::int64_t part_bytes);

/// The connection string of an odbc: address, with the password from the environment.
std::string make_connection_string(const OdbcHandle& environment, const DatabaseSettings& settings);
/// `message` without the secrets of `connection_string`.
std::string redact_attributes(std::string message, std::string_view connection_string);

/// The column type for the values that SQLDescribeCol or SQLColumns return.
Column make_odbc_column(int type, std::int64_t size, int decimals);

}  // namespace spile
