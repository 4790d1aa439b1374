#pragma once

// Declarations shared by the database drivers.

#include "targets/db/database.hpp"

namespace spile {

std::unique_ptr<Database> open_bigquery(const DatabaseSettings& settings);
std::unique_ptr<Database> open_duckdb(const DatabaseSettings& settings);
std::unique_ptr<Database> open_mysql(const DatabaseSettings& settings);
std::unique_ptr<Database> open_odbc(const DatabaseSettings& settings);
std::unique_ptr<Database> open_postgresql(const DatabaseSettings& settings);
std::unique_ptr<Database> open_sqlite(const DatabaseSettings& settings);

/// Whether the file is empty or ends inside DuckDB's headers, as after a creation on a full disk.
bool is_incomplete_duckdb_file(const std::string& path);

/// The parts of an odbc: address that hold no secret.
std::string redact_odbc_address(std::string_view target);

/// Environment variable for the database password, in addition to the client library's own sources.
inline constexpr const char* password_variable = "SPILE_TARGET_PASSWORD";

/// Throws TargetError with the database's `message`, and a remedy that depends on `kind`. For a row size it
/// is a RowSizeError.
enum class DatabaseErrorKind {
  Other,
  DuplicateKey,
  NullInRequiredColumn,
  ConnectionLost,
  LockTimeout,
  DiskFull,
  ConnectFailed,
  PermissionDenied,
  RowExceedsPage,
  RowExceedsPacket
};
[[noreturn]] void throw_database_error(std::string_view database, std::string_view message,
                                       DatabaseErrorKind kind = DatabaseErrorKind::Other);

/// These two also serve the databases' ODBC drivers, which pass the codes on.
DatabaseErrorKind classify_postgresql_state(std::string_view state);
DatabaseErrorKind classify_mysql_error(std::int64_t code);

/// Resolves the symbol `name` in a client library. The library is loaded on first use, so that other runs do
/// not pay for it: first from the build-time `path`, then by its file name.
void* load_library_symbol(const char* path, const char* name);
#define SPILE_LAZY(path, name)                                                                          \
  ([] {                                                                                                 \
    static const auto function = reinterpret_cast<decltype(&::name)>(load_library_symbol(path, #name)); \
    return function;                                                                                    \
  }())

/// A result set whose values arrive as text, or as bytes in a binary column.
class TextResultSet : public ResultSet {
 public:
  const RecordLayout& layout() const final { return layout_; }
  const RecordLayout& declared_layout() const final { return declared_; }
  std::optional<RecordBatch> next() final;

 protected:
  void add_column(std::string name, Column declared);
  /// Appends one row to `columns` and returns its size in bytes; nullopt at the end.
  virtual std::optional<std::size_t> fetch(std::vector<ColumnArrayBuilder>& columns) = 0;

 private:
  RecordLayout layout_;
  RecordLayout declared_;
  bool ended_ = false;
};

}  // namespace spile
