// MySQL and MariaDB.

#include "targets/db/drivers/mysql.hpp"

#include <fmt/format.h>
#include <mariadb/errmsg.h>
#include <mariadb/mysqld_error.h>

#include "common/http.hpp"
#include "common/text.hpp"
#include "platform/process.hpp"
#include "targets/address.hpp"

namespace spile {
namespace {

using mysql::run_statement;
using mysql::throw_error;

constexpr unsigned binary_character_set = 63;

std::string get_declared_type(const MYSQL_FIELD& field) {
  const bool is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_YEAR:
      return "bigint";
    case MYSQL_TYPE_LONGLONG:
      return is_unsigned ? "bigint unsigned" : "bigint";
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      return "double";
    case MYSQL_TYPE_NEWDECIMAL:  // the length counts sign and point
      return fmt::format("decimal({},{})",
                         field.length - (is_unsigned ? 0 : 1) - (field.decimals > 0 ? 1 : 0), field.decimals);
    case MYSQL_TYPE_DATE:
      return "date";
    case MYSQL_TYPE_TIME:
      return "time(6)";
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return "datetime(6)";
    case MYSQL_TYPE_JSON:
    case MYSQL_TYPE_NULL:
      return "longtext";
    default:
      return field.charsetnr == binary_character_set ? "longblob" : "longtext";
  }
}

/// For verify_certificate_chain(), whose arguments lead to the connection only through private headers.
thread_local const MYSQL* connecting = nullptr;

/// Replaces the client library's check of a certificate, so that the host name does not count. The library
/// has verified the chain during the handshake.
int verify_certificate_chain(void* /*tls*/, unsigned /*checks*/) {
  return connecting->net.tls_verify_status == MARIADB_TLS_VERIFY_OK ? 0 : 1;
}

class MysqlResultSet final : public TextResultSet {
 public:
  MysqlResultSet(MYSQL* connection, const std::string& sql, const Dialect& dialect,
                 std::function<void()> cancel)
      : connection_(connection), cancel_(std::move(cancel)) {
    run_statement(connection, sql);
    result_.reset(MY(use_result)(connection));
    for (unsigned i = 0; result_ && i < MY(num_fields)(result_.get()); ++i) {
      const MYSQL_FIELD& field = *MY(fetch_field_direct)(result_.get(), i);
      add_column(field.name, dialect.parse_column_type(get_declared_type(field)));
    }
  }
  /// Freeing a result reads it to its end.
  ~MysqlResultSet() override {
    if (result_) cancel_();
  }

 private:
  std::optional<std::size_t> fetch(std::vector<ColumnArrayBuilder>& columns) override {
    MYSQL_ROW row = result_ ? MY(fetch_row)(result_.get()) : nullptr;
    if (row == nullptr) {
      const auto finished_result = std::move(result_);
      if (MY(errno)(connection_) != 0) throw_error(connection_);
      return std::nullopt;
    }
    const unsigned long* sizes = MY(fetch_lengths)(result_.get());
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      row[i] == nullptr ? columns[i].add_null() : columns[i].add_bytes({row[i], sizes[i]});
      bytes += sizes[i];
    }
    return bytes;
  }

  MYSQL* connection_;
  std::function<void()> cancel_;
  std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result_{nullptr, MY(free_result)};
};

class Mysql final : public Database {
 public:
  explicit Mysql(const DatabaseSettings& settings) : Database(settings.stop), settings_(settings) {
    TargetUrl address = parse_target_url(settings.address);
    if (!connection_) throw std::bad_alloc();
    const auto set = [&](mysql_option option, const void* value) {
      MY(options)(connection_.get(), option, value);
    };
    const unsigned seconds = 30;
    const unsigned enabled = 1;
    set(MYSQL_READ_DEFAULT_GROUP, "client");
    set(MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    set(MYSQL_OPT_LOCAL_INFILE, &enabled);
    const unsigned long packet_bytes = 256 << 10;
    set(MYSQL_OPT_NET_BUFFER_LENGTH, &packet_bytes);
    set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
    file_.install_handler(connection_.get());
    const std::string socket = address.take_param("socket");
    set_encryption(address);
    address.reject_unknown_params("socket, ssl-mode, ssl-ca, ssl-cert and ssl-key");
    if (address.password.empty()) address.password = platform::get_env(password_variable);
    address.host = strip_brackets(address.host);
    const auto null_if_empty = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
    if (!address.port.empty() && socket.empty()) {
      const unsigned protocol = MYSQL_PROTOCOL_TCP;  // or "localhost" would mean the socket of any server
      set(MYSQL_OPT_PROTOCOL, &protocol);
    }
    connecting = connection_.get();
    if (MY(real_connect)(connection_.get(), null_if_empty(address.host), null_if_empty(address.user),
                         null_if_empty(address.password), null_if_empty(address.path),
                         parse_integer(address.port).value_or(0), null_if_empty(socket), 0) == nullptr) {
      if (MY(errno)(connection_.get()) == CR_SSL_CONNECTION_ERROR) {
        throw TargetError(
            {.problem = fmt::format("MySQL says: {}", MY(error)(connection_.get())),
             .remedy =
                 "add ssl-ca=FILE to the address, and ssl-mode=verify_ca if the certificate names another "
                 "host; ssl-mode=required trusts any certificate"});
      }
      throw_database_error("MySQL", MY(error)(connection_.get()), DatabaseErrorKind::ConnectFailed);
    }
    if (must_encrypt_ && MY(get_ssl_cipher)(connection_.get()) == nullptr) {
      throw TargetError({.problem = "the MySQL server offers no encryption",
                         .remedy = "add ?ssl-mode=disabled to connect without TLS"});
    }
    run_statement(connection_.get(), "SET NAMES utf8mb4, autocommit = 1");  // whatever an option file says
    session_id_ = MY(thread_id)(connection_.get());
  }

  const Dialect& dialect() const override { return find_dialect("mysql"); }

  std::int64_t execute(const std::string& sql) override {
    run_interruptibly([&] { run_statement(connection_.get(), sql); });
    MY(free_result)(MY(store_result)(connection_.get()));
    return static_cast<std::int64_t>(MY(affected_rows)(connection_.get()));
  }
  std::unique_ptr<ResultSet> select(const std::string& sql) override {
    std::unique_ptr<ResultSet> result;
    run_interruptibly([&] {
      result =
          std::make_unique<MysqlResultSet>(connection_.get(), sql, dialect(), [this] { cancel_statement(); });
    });
    return result;
  }
  std::unique_ptr<BulkWriter> open_bulk_writer(const TableName& table, const RecordLayout& layout) override {
    return mysql::open_bulk_writer(*this, connection_.get(), file_, table, layout);
  }

 private:
  void cancel_statement() override try {
    run_statement(Mysql(settings_).connection_.get(), fmt::format("KILL QUERY {}", session_id_));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller repeats the request
  }

  /// By default a server on another machine must show a certificate that can be checked.
  void set_encryption(TargetUrl& address) {
    const bool local = address.host.empty() || address.host == "localhost" || address.host == "127.0.0.1" ||
                       address.host == "[::1]";
    const std::string mode = lower(address.take_param(
        "ssl-mode", local && !address.query.contains("ssl-ca") ? "disabled" : "verify_identity"));
    if (mode != "disabled" && mode != "required" && mode != "verify_ca" && mode != "verify_identity") {
      throw UsageError({.problem = "ssl-mode cannot be " + mode,
                        .remedy = "give verify_identity, verify_ca, required or disabled"});
    }
    if (mode == "verify_ca") {
      // Any public authority would vouch for any host.
      if (!address.query.contains("ssl-ca") || address.query["ssl-ca"].empty())
        throw UsageError({.problem = "ssl-mode=verify_ca needs a certificate authority",
                          .remedy = "add ssl-ca=FILE to the address"});
      MY(options)(connection_.get(), MARIADB_OPT_TLS_VERIFICATION_CALLBACK,
                  reinterpret_cast<void*>(verify_certificate_chain));
    }
    const my_bool encrypt = mode != "disabled" ? 1 : 0;
    const my_bool verify = mode.starts_with("verify") ? 1 : 0;
    MY(options)(connection_.get(), MYSQL_OPT_SSL_ENFORCE, &encrypt);
    MY(options)(connection_.get(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
    must_encrypt_ = encrypt != 0;
    if (verify != 0) address.query.try_emplace("ssl-ca", find_ca_file());
    for (const auto& [key, option] :
         {std::pair{"ssl-ca", MYSQL_OPT_SSL_CA}, std::pair{"ssl-cert", MYSQL_OPT_SSL_CERT},
          std::pair{"ssl-key", MYSQL_OPT_SSL_KEY}}) {
      if (const std::string path = address.take_param(key); !path.empty())
        MY(options)(connection_.get(), option, path.c_str());
    }
  }

  DatabaseSettings settings_;
  unsigned long session_id_ = 0;
  mysql::LocalInfile file_;
  bool must_encrypt_ = false;
  std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{MY(init)(nullptr), MY(close)};
};

}  // namespace

DatabaseErrorKind classify_mysql_error(std::int64_t code) {
  switch (code) {
    case ER_DUP_ENTRY:
      return DatabaseErrorKind::DuplicateKey;
    case ER_BAD_NULL_ERROR:
    case ER_NO_DEFAULT_FOR_FIELD:
    case ER_WARN_NULL_TO_NOTNULL:
      return DatabaseErrorKind::NullInRequiredColumn;
    case CR_SERVER_LOST:
    case CR_SERVER_GONE_ERROR:
      return DatabaseErrorKind::ConnectionLost;
    case ER_LOCK_WAIT_TIMEOUT:
      return DatabaseErrorKind::LockTimeout;
    case ER_RECORD_FILE_FULL:
      return DatabaseErrorKind::DiskFull;
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return DatabaseErrorKind::PermissionDenied;
    case ER_TOO_BIG_ROWSIZE:
      return DatabaseErrorKind::RowExceedsPage;
    case ER_NET_PACKET_TOO_LARGE:
    case ER_WARN_ALLOWED_PACKET_OVERFLOWED:
      return DatabaseErrorKind::RowExceedsPacket;
    default:
      return DatabaseErrorKind::Other;
  }
}

std::unique_ptr<Database> open_mysql(const DatabaseSettings& settings) {
  return std::make_unique<Mysql>(settings);
}

}  // namespace spile
