#include "targets/db/database.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/text.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "targets/address.hpp"
#include "targets/convert/batch_converter.hpp"
#include "targets/db/drivers/driver.hpp"
#include "targets/interruption.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

struct Driver {
  std::string_view scheme;
  std::unique_ptr<Database> (*open)(const DatabaseSettings&);
};

constexpr Driver drivers[] = {
    {"duckdb", open_duckdb},       {"sqlite", open_sqlite},     {"postgresql", open_postgresql},
    {"postgres", open_postgresql}, {"mysql", open_mysql},       {"mariadb", open_mysql},
    {"odbc", open_odbc},           {"bigquery", open_bigquery},
};

std::string format_catalog_query(const Dialect& dialect, std::string_view pattern, const TableName& name) {
  return fill_template(
      pattern, {{"schema", dialect.quote_literal(name.schema)}, {"name", dialect.quote_literal(name.table)}});
}

}  // namespace

std::unique_ptr<RowSource> Database::query(const std::string& sql) {
  auto result_set = select(sql);
  RecordLayout layout = result_set->declared_layout();
  for (auto& column : layout.columns) {
    if (column.type == ColumnType::Number) column.type = ColumnType::Text;
  }
  return read_as(std::move(result_set), layout);
}

std::vector<std::vector<std::string>> read_string_rows(RowSource& source) {
  std::vector<std::vector<std::string>> records;
  while (const auto rows = source.next()) {
    for (std::int64_t row = 0; row < rows->count; ++row) {
      auto& record = records.emplace_back();
      for (std::size_t i = 0; i < rows->columns.size(); ++i) {
        record.push_back(format_cell(source.layout().columns[i], rows->columns[i], row));
      }
    }
  }
  return records;
}

std::vector<std::string> Database::query_catalog(std::string_view pattern, const TableName& name) {
  std::vector<std::string> found;
  if (pattern.empty()) return found;
  for (auto& record : query_strings(format_catalog_query(dialect(), pattern, name)))
    found.push_back(std::move(record.at(0)));
  return found;
}

bool Database::try_execute(const std::string& sql) try {
  execute(sql);
  return true;
} catch (const Error&) {  // also Cancelled, since destructors call this
  return false;
}

void Database::run_interruptibly(const std::function<void()>& call) {
  call_interruptibly(stop_, call, [this] { cancel_statement(); });
}

void Database::configure_session(std::chrono::milliseconds lock_timeout) {
  for (const auto statement : dialect().session_statements)
    execute(fill_session_template(statement, lock_timeout));
  if (!dialect().optional_session_statement.empty())
    try_execute(fill_session_template(dialect().optional_session_statement, lock_timeout));
}

void Database::check_privileges(const std::vector<std::string>& dml, const std::vector<std::string>& ddl) {
  const Transaction trial_transaction(*this);
  execute_all(dml);
  if (transactional_ddl()) execute_all(ddl);
}

bool Database::has_schema(const TableName& name) {
  return dialect().schema_query.empty() || !query_catalog(dialect().schema_query, name).empty();
}

std::string Database::format_create_schema(const TableName& name) const {
  return "CREATE SCHEMA " + dialect().quote({name.catalog, name.schema});
}

TableName Database::follow_synonyms(TableName name) {
  constexpr int max_depth = 10;
  for (int depth = 0; depth < max_depth && !dialect().synonym_query.empty(); ++depth) {
    const auto rows = query_strings(format_catalog_query(dialect(), dialect().synonym_query, name));
    if (rows.empty()) break;
    if (!rows[0].at(2).empty()) {
      throw UsageError({.problem = fmt::format("{} is a synonym for a table behind the database link {}",
                                               name.text(), rows[0][2]),
                        .remedy = "connect to that database in --to"});
    }
    name = {.schema = rows[0][0], .table = rows[0][1]};
  }
  return name;
}

TableName Database::resolve(TableName name) {
  if (!name.schema.empty() || dialect().current_schema.empty()) return follow_synonyms(std::move(name));
  name.schema =
      query_catalog(fmt::format("SELECT {}{}", dialect().current_schema, dialect().dummy_from_clause), name)
          .at(0);
  if (name.schema.empty()) {
    throw UsageError({.problem = "the connection has no default database or schema for table " + name.table,
                      .remedy = "name one in --to, or give --table SCHEMA.NAME"});
  }
  return follow_synonyms(std::move(name));
}

std::string Database::get_unsupported_reason(const TableName& name) {
  return join(query_catalog(dialect().unsupported_reason_query, name), ", ");
}

TableColumns Database::describe(const TableName& name) {
  return describe_with_query(format_catalog_query(dialect(), dialect().columns, name), name);
}

TableColumns Database::describe_with_query(const std::string& query, const TableName& name) {
  TableColumns table{.layout = {.table = name.table}};
  for (const auto& record : query_strings(query)) {
    if (record.at(4) != "0") {
      table.computed.push_back(record[0]);
      continue;
    }
    Column& column = table.layout.columns.emplace_back(dialect().parse_column_type(record[1]));
    column.name = record[0];
    column.key = record[3] != "0";
    column.nullable = record[2] != "0" && !column.key;
  }
  return table;
}

std::vector<std::string> Database::list_tables(const std::string& schema, const std::string& prefix) {
  std::vector<std::string> names;
  if (dialect().staging_tables_query.empty()) return names;
  const std::string sql = fill_template(
      dialect().staging_tables_query,
      {{"schema", dialect().quote_literal(schema)}, {"pattern", dialect().quote_literal(prefix + "%")}});
  for (auto& record : query_strings(sql)) names.push_back(std::move(record.at(0)));
  return names;
}

Transaction::Transaction(Database& database)
    : database_(&database), is_savepoint_(database.has_transaction_) {
  if (is_savepoint_) {
    database.execute("SAVEPOINT spile");
  } else {
    database.begin();
    database.has_transaction_ = true;
  }
}

Transaction::~Transaction() {
  if (database_ == nullptr) return;
  database_->has_transaction_ = is_savepoint_;
  try {
    if (is_savepoint_) {
      database_->execute_all({"ROLLBACK TO SAVEPOINT spile", "RELEASE SAVEPOINT spile"});
    } else {
      database_->rollback();
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): closing the connection rolls back
  }
}

void Transaction::commit() {
  if (is_savepoint_) {
    database_->execute("RELEASE SAVEPOINT spile");
  } else {
    database_->commit();
  }
  std::exchange(database_, nullptr)->has_transaction_ = is_savepoint_;
}

// To several servers 0 means no timeout, and all of them reject a value beyond 32 bits.
std::string fill_session_template(std::string_view pattern, std::chrono::milliseconds lock_timeout,
                                  std::string_view scope) {
  const auto milliseconds = std::clamp<std::int64_t>(lock_timeout.count(), 1, INT32_MAX);
  return fill_template(pattern, {{"seconds", std::to_string((milliseconds + 999) / 1000)},
                                 {"milliseconds", std::to_string(milliseconds)},
                                 {"scope", scope}});
}

DatabaseSettings make_database_settings(const TargetSettings& target, const std::stop_token& stop) {
  return {.address = target.address,
          .dialect = target.dialect,
          .lock_wait = target.lock_wait,
          .stop = stop,
          .part_bytes = target.file.part_bytes};
}

bool is_database(std::string_view target) {
  return std::ranges::contains(drivers, get_url_scheme(target), &Driver::scheme);
}

std::string get_database_path(std::string_view target) {
  const std::string scheme = get_url_scheme(target);
  if (scheme != "duckdb" && scheme != "sqlite") return {};
  std::string path(target.substr(scheme.size() + 1));
  // Other tools disagree on whether sqlite:///a.db is in the root or in the working directory.
  if (path.empty() || path.starts_with("//") || path.starts_with(":memory:")) {
    throw UsageError({.problem = fmt::format("{} does not name a file", target),
                      .remedy = fmt::format("write {0}:relative/path or {0}:/absolute/path", scheme)});
  }
  return platform::expand_path(path);
}

bool is_missing_database_file(std::string_view target) {
  const std::string path = get_database_path(target);
  if (path.empty()) return false;
  return !std::filesystem::exists(path) ||
         (get_url_scheme(target) == "duckdb" && is_incomplete_duckdb_file(path));
}

std::string get_database_display_name(std::string_view target) {
  if (!get_database_path(target).empty()) return std::string(target);
  return get_url_scheme(target) == "odbc" ? redact_odbc_address(target)
                                          : parse_target_url(target).display_name();
}

std::unique_ptr<Database> open_database(const DatabaseSettings& settings) {
  const auto* driver = std::ranges::find(drivers, get_url_scheme(settings.address), &Driver::scheme);
  if (driver == std::end(drivers)) {
    throw UsageError(
        {.problem = "the address has no database scheme",
         .remedy = "start it with duckdb:, sqlite:, postgresql://, mysql://, odbc: or bigquery://"});
  }
  auto database = driver->open(settings);
  database->configure_session(settings.lock_wait);
  return database;
}

}  // namespace spile
