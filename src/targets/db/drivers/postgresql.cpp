#include <fmt/format.h>
#include <libpq-fe.h>

#include "common/text.hpp"
#include "platform/process.hpp"
#include "targets/address.hpp"
#include "targets/convert/parse.hpp"
#include "targets/db/drivers/driver.hpp"
#include "targets/db/drivers/postgresql_copy.hpp"
#include "targets/rows/lines.hpp"

#define PQ(name) SPILE_LAZY(SPILE_POSTGRESQL_LIBRARY, PQ##name)

namespace spile {
namespace {

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

constexpr std::int64_t slice_rows = 256;  // small enough for the server to work while we encode

[[noreturn]] void throw_error(PGconn* connection, const PGresult* result = nullptr) {
  const auto field = [&](int code) {
    const char* text = result != nullptr ? PQ(resultErrorField)(result, code) : nullptr;
    return std::string(text != nullptr ? text : "");
  };
  const std::string state = field(PG_DIAG_SQLSTATE);
  const bool lost = PQ(status)(connection) == CONNECTION_BAD || state.starts_with("57P");
  throw_database_error("PostgreSQL",
                       state.empty() ? PQ(errorMessage)(connection)
                                     : field(PG_DIAG_MESSAGE_PRIMARY) + "\n" + field(PG_DIAG_MESSAGE_DETAIL),
                       lost ? DatabaseErrorKind::ConnectionLost : classify_postgresql_state(state));
}

void drain_results(PGconn* connection) {
  while (PGresult* result = PQ(getResult)(connection)) {
    const auto status = PQ(resultStatus)(result);
    PQ(clear)(result);
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) return;
  }
}

Result check_result(PGconn* connection, PGresult* raw) {
  Result result(raw, PQ(clear));
  if (raw == nullptr || PQ(resultStatus)(raw) == PGRES_FATAL_ERROR) {
    drain_results(connection);
    throw_error(connection, raw);
  }
  return result;
}

bool is_idle(PGconn* connection) { return PQ(transactionStatus)(connection) == PQTRANS_IDLE; }

void request_cancel(PGcancel* handle) {
  char ignored_error[256];
  PQ(cancel)(handle, ignored_error, sizeof ignored_error);
}

std::string get_declared_type(Oid type, int modifier) {
  if (type == 1700 && modifier >= 4)
    return fmt::format("numeric({},{})", (modifier - 4) >> 16, (modifier - 4) & 0xFFFF);
  constexpr std::pair<Oid, std::string_view> names[] = {
      {16, "boolean"}, {17, "bytea"},  {20, "bigint"},      {21, "smallint"},
      {23, "integer"}, {700, "real"},  {701, "double"},     {1042, "char"},
      {1082, "date"},  {1083, "time"}, {1114, "timestamp"}, {1184, "timestamptz"}};
  const auto* found = std::ranges::find(names, type, &std::pair<Oid, std::string_view>::first);
  return std::string(found != std::end(names) ? found->second : "text");
}

class PostgresResultSet final : public TextResultSet {
 public:
  PostgresResultSet(Database& database, PGconn* connection, PGcancel* cancel_handle, const std::string& sql)
      : connection_(connection), cancel_handle_(cancel_handle) {
    if (is_idle(connection)) own_transaction_.emplace(database);
    const Dialect& dialect = database.dialect();
    // With parameters, the server takes one statement only.
    if (PQ(sendQueryParams)(connection, sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 0)
      throw_error(connection);
    PQ(setSingleRowMode)(connection);
    advance();
    for (int i = 0; i < PQ(nfields)(row_.get()); ++i) {
      add_column(PQ(fname)(row_.get(), i), dialect.parse_column_type(get_declared_type(
                                               PQ(ftype)(row_.get(), i), PQ(fmod)(row_.get(), i))));
    }
  }
  ~PostgresResultSet() override {
    if (!row_) return;
    // Cancelling aborts the transaction, which one that the caller goes on with must be spared.
    if (has_row() && (own_transaction_ || std::uncaught_exceptions() > 0)) request_cancel(cancel_handle_);
    drain_results(connection_);
  }

 private:
  bool has_row() const { return PQ(resultStatus)(row_.get()) == PGRES_SINGLE_TUPLE; }
  void advance() { row_ = check_result(connection_, PQ(getResult)(connection_)); }

  std::optional<std::size_t> fetch(std::vector<ColumnArrayBuilder>& columns) override {
    if (!has_row()) {
      drain_results(connection_);
      row_.reset();
      if (own_transaction_) own_transaction_->commit();
      return std::nullopt;
    }
    std::size_t bytes = 0;
    for (int i = 0; i < std::ssize(columns); ++i) {
      const std::string_view text(PQ(getvalue)(row_.get(), 0, i), PQ(getlength)(row_.get(), 0, i));
      bytes += text.size();
      if (PQ(getisnull)(row_.get(), 0, i) != 0) {
        columns[i].add_null();
      } else if (layout().columns[i].type == ColumnType::Binary) {
        columns[i].add_bytes(parse_hex(text.substr(2)).value());
      } else {
        columns[i].add_bytes(text);
      }
    }
    advance();
    return bytes;
  }

  PGconn* connection_;
  PGcancel* cancel_handle_;
  std::optional<Transaction> own_transaction_;
  Result row_{nullptr, PQ(clear)};
};

/// Binary COPY; or text, if a column has a type that only the server can parse.
class PostgresBulkWriter final : public BulkWriter {
 public:
  PostgresBulkWriter(PGconn* connection, std::string copy, RecordLayout layout)
      : connection_(connection), copy_(std::move(copy)), layout_(std::move(layout)) {
    if (std::ranges::any_of(layout_.columns,
                            [](const Column& column) { return column.limits.is_unknown_type; })) {
      lines_ = make_tsv_format(layout_.columns.size());
      lines_->binary_prefix = "\\\\x";
    }
  }
  ~PostgresBulkWriter() override {
    if (open_) PQ(putCopyEnd)(connection_, "the load was aborted");
    drain_results(connection_);
  }

  void write(const RecordBatch& rows) override {
    if (!open_) start();
    for (std::int64_t first = 0; first < rows.count; first += slice_rows) {
      const RecordBatch part = rows.slice(first, slice_rows);
      data_.clear();
      lines_ ? lines_->append(data_, layout_, part) : append_binary_copy(data_, layout_, part);
      send(as_string_view(data_));
    }
    // The server reports a bad row at once, but libpq returns the error only when the COPY has ended.
    unconfirmed_bytes_ += rows.bytes(layout_);
    if (unconfirmed_bytes_ > confirm_bytes) finish();
  }

  void finish() override {
    if (!open_) return;
    if (!lines_) send(binary_copy_trailer);
    open_ = false;
    if (PQ(putCopyEnd)(connection_, nullptr) != 1) throw_error(connection_);
    check_result(connection_, PQ(getResult)(connection_));
    drain_results(connection_);
  }

 private:
  static constexpr std::int64_t confirm_bytes = 64 << 20;

  void start() {
    check_result(connection_, PQ(exec)(connection_, (copy_ + (lines_ ? "" : " (FORMAT binary)")).c_str()));
    open_ = true;
    unconfirmed_bytes_ = 0;
    if (!lines_) send(binary_copy_header);
  }

  void send(std::string_view bytes) {
    if (PQ(putCopyData)(connection_, bytes.data(), static_cast<int>(bytes.size())) != 1)
      throw_error(connection_);
  }

  PGconn* connection_;
  std::string copy_;
  RecordLayout layout_;
  std::optional<LineFormat> lines_;
  Buffer data_;
  std::int64_t unconfirmed_bytes_ = 0;
  bool open_ = false;
};

/// Every statement runs in a transaction that carries the settings, so that a pooler in transaction mode may
/// give each transaction another server session.
class Postgres final : public Database {
 public:
  explicit Postgres(const DatabaseSettings& settings) : Database(settings.stop) {
    // libpq would quote a malformed address, including the password.
    const bool has_secret =
        settings.address.contains("password") || !parse_target_url(settings.address).password.empty();
    char* error = nullptr;
    PQconninfoOption* parsed = PQ(conninfoParse)(settings.address.c_str(), &error);
    const std::string problem = error == nullptr ? ""
                                : has_secret     ? "the address is malformed or has an unknown setting"
                                                 : error;
    PQ(freemem)(error);
    PQ(conninfoFree)(parsed);
    if (parsed == nullptr)
      throw_database_error("PostgreSQL's client", problem, DatabaseErrorKind::ConnectFailed);

    const std::string password = platform::get_env(password_variable);
    const char* keys[] = {"connect_timeout",
                          "keepalives_idle",
                          "fallback_application_name",
                          "password",
                          "dbname",
                          "client_encoding",
                          nullptr};
    const char* values[] = {"30", "60", "spile", password.c_str(), settings.address.c_str(), "UTF8", nullptr};
    connection_.reset(PQ(connectdbParams)(keys, values, 1));
    if (PQ(status)(connection_.get()) != CONNECTION_OK) {
      throw_database_error("PostgreSQL", PQ(errorMessage)(connection_.get()),
                           DatabaseErrorKind::ConnectFailed);
    }
    PQ(setNoticeProcessor)(connection_.get(), [](void*, const char*) {}, nullptr);
    cancel_handle_.reset(PQ(getCancel)(connection_.get()));
  }

  const Dialect& dialect() const override { return find_dialect("postgresql"); }

  void configure_session(std::chrono::milliseconds lock_timeout) override {
    for (const auto statement : dialect().session_statements)
      begin_sql_ += "; " + fill_session_template(statement, lock_timeout, "LOCAL");
    const std::string optional =
        fill_session_template(dialect().optional_session_statement, lock_timeout, "LOCAL");
    if (try_execute(optional)) begin_sql_ += "; " + optional;
  }

  void begin() override try { run_statement(begin_sql_); } catch (const Error&) {
    PQ(clear)(PQ(exec)(connection_.get(), "ROLLBACK"));
    throw;
  }
  void commit() override {
    if (std::string_view(PQ(cmdStatus)(run_statement("COMMIT").get())) != "COMMIT")
      throw_database_error("PostgreSQL", "the transaction was rolled back");
  }
  void rollback() override { run_statement("ROLLBACK"); }

  std::int64_t execute(const std::string& sql) override {
    // libpq would run it in the transaction of that result, which may be rolled back.
    if (PQ(transactionStatus)(connection_.get()) == PQTRANS_ACTIVE)
      throw_database_error("PostgreSQL's client", "an earlier result is still open");
    std::optional<Transaction> own_transaction;
    if (is_idle(connection_.get())) own_transaction.emplace(*this);
    const Result result = run_statement(sql);
    if (own_transaction) own_transaction->commit();
    return parse_integer(PQ(cmdTuples)(result.get())).value_or(0);
  }
  std::unique_ptr<ResultSet> select(const std::string& sql) override {
    std::unique_ptr<ResultSet> result;
    run_interruptibly([&] {
      result = std::make_unique<PostgresResultSet>(*this, connection_.get(), cancel_handle_.get(), sql);
    });
    return result;
  }
  std::unique_ptr<BulkWriter> open_bulk_writer(const TableName& table, const RecordLayout& layout) override {
    return std::make_unique<PostgresBulkWriter>(
        connection_.get(),
        fmt::format("COPY {} ({}) FROM STDIN", dialect().quote(table), dialect().quote_columns(layout)),
        layout);
  }

 private:
  Result run_statement(const std::string& sql) {
    Result result(nullptr, PQ(clear));
    run_interruptibly(
        [&] { result = check_result(connection_.get(), PQ(exec)(connection_.get(), sql.c_str())); });
    return result;
  }

  void cancel_statement() override { request_cancel(cancel_handle_.get()); }

  std::string begin_sql_ =
      "BEGIN ISOLATION LEVEL READ COMMITTED";  ///< a load must see what preceded its lock
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQ(finish)};
  std::unique_ptr<PGcancel, void (*)(PGcancel*)> cancel_handle_{nullptr, PQ(freeCancel)};
};

}  // namespace

DatabaseErrorKind classify_postgresql_state(std::string_view state) {
  using enum DatabaseErrorKind;
  if (state == "23505") return DuplicateKey;
  if (state == "23502") return NullInRequiredColumn;
  if (state == "42501") return PermissionDenied;
  if (state == "53100") return DiskFull;
  if (state == "54000") return RowExceedsPage;
  return state == "55P03" ? LockTimeout : Other;
}

std::unique_ptr<Database> open_postgresql(const DatabaseSettings& settings) {
  return std::make_unique<Postgres>(settings);
}

}  // namespace spile
