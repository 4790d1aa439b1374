#include <fmt/format.h>
#include <sqlite3.h>

#include <charconv>
#include <filesystem>

#include "common/text.hpp"
#include "targets/db/drivers/driver.hpp"
#include "targets/interruption.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

using enum ColumnType;
using SqliteStatement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

[[noreturn]] void throw_error(sqlite3* connection) {
  const int code = sqlite3_extended_errcode(connection);
  const bool is_duplicate = code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE;
  throw_database_error("SQLite", sqlite3_errmsg(connection),
                       is_duplicate                        ? DatabaseErrorKind::DuplicateKey
                       : code == SQLITE_CONSTRAINT_NOTNULL ? DatabaseErrorKind::NullInRequiredColumn
                       : (code & 0xFF) == SQLITE_BUSY      ? DatabaseErrorKind::LockTimeout
                       : code == SQLITE_FULL               ? DatabaseErrorKind::DiskFull
                                                           : DatabaseErrorKind::Other);
}

SqliteStatement prepare(sqlite3* connection, const std::string& sql) {
  sqlite3_stmt* raw = nullptr;
  const char* remaining = nullptr;
  if (sqlite3_prepare_v2(connection, sql.c_str(), -1, &raw, &remaining) != SQLITE_OK) throw_error(connection);
  SqliteStatement statement(raw, sqlite3_finalize);
  if (raw == nullptr) throw_database_error("SQLite", "there is no statement");
  sqlite3_stmt* second = nullptr;
  const bool is_single_statement =
      sqlite3_prepare_v2(connection, remaining, -1, &second, nullptr) == SQLITE_OK && second == nullptr;
  sqlite3_finalize(second);
  if (!is_single_statement) throw_database_error("SQLite", "there is more than one statement");
  return statement;
}

bool step(sqlite3_stmt* statement) {
  const int result = sqlite3_step(statement);
  if (result != SQLITE_ROW && result != SQLITE_DONE) throw_error(sqlite3_db_handle(statement));
  return result == SQLITE_ROW;
}

void run_statement(sqlite3* connection, const std::string& sql) { step(prepare(connection, sql).get()); }

class SqliteResultSet final : public TextResultSet {
 public:
  SqliteResultSet(SqliteStatement statement, const Dialect& dialect)
      : statement_(std::move(statement)), has_row_(step(statement_.get())) {
    for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
      const char* declared = sqlite3_column_decltype(statement_.get(), i);
      // An expression has no type but that of its values.
      const int first = has_row_ ? sqlite3_column_type(statement_.get(), i) : SQLITE_NULL;
      const char* found = first == SQLITE_INTEGER ? "integer"
                          : first == SQLITE_FLOAT ? "real"
                          : first == SQLITE_BLOB  ? "blob"
                                                  : "text";
      add_column(sqlite3_column_name(statement_.get(), i),
                 dialect.parse_column_type(declared != nullptr ? declared : found));
    }
  }

 private:
  std::optional<std::size_t> fetch(std::vector<ColumnArrayBuilder>& columns) override {
    if (!has_row_) return std::nullopt;
    sqlite3_stmt* statement = statement_.get();
    std::size_t bytes = 0;
    for (int i = 0; i < std::ssize(columns); ++i) {
      const int type = sqlite3_column_type(statement, i);
      if (type == SQLITE_NULL) {
        columns[i].add_null();
      } else if (type == SQLITE_FLOAT) {
        columns[i].add_bytes(fmt::format("{}", sqlite3_column_double(statement, i)));
      } else {
        const void* data =
            type == SQLITE_BLOB ? sqlite3_column_blob(statement, i) : sqlite3_column_text(statement, i);
        const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement, i));
        columns[i].add_bytes({static_cast<const char*>(data), size});
        bytes += size;
      }
    }
    has_row_ = step(statement);
    return bytes;
  }

  SqliteStatement statement_;
  bool has_row_;
};

class SqliteBulkWriter final : public BulkWriter {
 public:
  SqliteBulkWriter(sqlite3* connection, const std::string& insert, RecordLayout layout)
      : connection_(connection),
        statement_(prepare(connection, insert)),
        layout_(std::move(layout)),
        texts_(layout_.columns.size()),
        owns_transaction_(sqlite3_get_autocommit(connection) != 0) {
    if (owns_transaction_) run_statement(connection_, "BEGIN");
  }
  ~SqliteBulkWriter() override {
    if (owns_transaction_) sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
  }

  void write(const RecordBatch& rows) override {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      for (int i = 0; i < std::ssize(layout_.columns); ++i) {
        if (bind(i, rows.columns[i], row) != SQLITE_OK) throw_error(connection_);
      }
      step(statement_.get());
      sqlite3_reset(statement_.get());
    }
  }

  void finish() override {
    if (owns_transaction_) run_statement(connection_, "COMMIT");
    owns_transaction_ = false;
  }

 private:
  int bind(int i, const ColumnArray& cells, std::int64_t row) {
    sqlite3_stmt* statement = statement_.get();
    const Column& column = layout_.columns[i];
    if (cells.is_null(row)) return sqlite3_bind_null(statement, i + 1);
    if (column.is_variable_length()) {
      const std::string_view bytes = cells.bytes(row);
      const char* data = bytes.empty() ? "" : bytes.data();  // a null pointer would be NULL
      const auto size = static_cast<int>(bytes.size());
      return column.type == Binary ? sqlite3_bind_blob(statement, i + 1, data, size, SQLITE_STATIC)
                                   : sqlite3_bind_text(statement, i + 1, data, size, SQLITE_STATIC);
    }
    if (column.type == Real) return sqlite3_bind_double(statement, i + 1, cells.get_real(column, row));
    if (column.type == Bool) return sqlite3_bind_int(statement, i + 1, cells.get_bool(row) ? 1 : 0);
    if (column.type == Integer) return sqlite3_bind_int64(statement, i + 1, cells.at<std::int64_t>(row));
    char* text = texts_[i].data();
    char* end = write_scalar(text, column, cells, row, {.sql = true});
    if (column.type == Decimal && column.limits.significant_digits > 0) {
      // SQLite's own parser may miss the nearest double, and converts 1.00 through a double.
      const std::string_view digits(text, end);
      const auto point = std::min(digits.find('.'), digits.size());
      const auto integer_part = parse_integer(digits.substr(0, point));
      if (integer_part && digits.find_first_not_of(".0", point) == std::string_view::npos) {
        return sqlite3_bind_int64(statement, i + 1, *integer_part);
      }
      double value = 0;
      std::from_chars(text, end, value);
      return sqlite3_bind_double(statement, i + 1, value);
    }
    return sqlite3_bind_text(statement, i + 1, text, static_cast<int>(end - text), SQLITE_STATIC);
  }

  sqlite3* connection_;
  SqliteStatement statement_;
  RecordLayout layout_;
  std::vector<std::array<char, max_scalar_length>> texts_;
  bool owns_transaction_;
};

class Sqlite final : public Database {
 public:
  explicit Sqlite(const DatabaseSettings& settings)
      : Database(settings.stop), lock_timeout_(settings.lock_wait) {
    const std::string file = std::filesystem::absolute(get_database_path(settings.address)).string();
    sqlite3* raw = nullptr;
    const int result =
        sqlite3_open_v2(settings.create || std::filesystem::exists(file) ? file.c_str() : ":memory:", &raw,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(raw);
    if (result != SQLITE_OK) throw_error(raw);
    sqlite3_busy_handler(raw, handle_busy, this);
    run_statement(raw, "PRAGMA cache_size = -32000");
    run_statement(raw, "PRAGMA foreign_keys = OFF");  // so that no delete cascades
  }

  const Dialect& dialect() const override { return find_dialect("sqlite"); }

  std::int64_t execute(const std::string& sql) override {
    run_statement(connection_.get(), sql);
    return sqlite3_changes64(connection_.get());
  }
  std::unique_ptr<ResultSet> select(const std::string& sql) override {
    return std::make_unique<SqliteResultSet>(prepare(connection_.get(), sql), dialect());
  }
  std::unique_ptr<BulkWriter> open_bulk_writer(const TableName& table, const RecordLayout& layout) override {
    const std::vector<std::string> placeholders(layout.columns.size(), "?");
    // OR ABORT overrules a table's own ON CONFLICT clause, which would drop rows silently.
    const std::string insert = fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", dialect().quote(table),
                                           dialect().quote_columns(layout), join(placeholders, ","));
    return std::make_unique<SqliteBulkWriter>(connection_.get(), insert, layout);
  }
  void begin() override { execute("BEGIN IMMEDIATE"); }

 private:
  /// Returns 1 to make SQLite try the lock again.
  static int handle_busy(void* context, int attempt_count) {
    auto& self = *static_cast<Sqlite*>(context);
    if (attempt_count == 0) self.lock_wait_ = LockWait(self.lock_timeout_, self.get_stop_token());
    return self.lock_wait_.wait_for_retry() ? 1 : 0;
  }

  std::chrono::milliseconds lock_timeout_;
  LockWait lock_wait_{lock_timeout_, {}};
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close_v2};
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const DatabaseSettings& settings) {
  return std::make_unique<Sqlite>(settings);
}

}  // namespace spile
