#include "targets/db/drivers/duckdb.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "common/text.hpp"
#include "targets/atomic_file.hpp"
#include "targets/interruption.hpp"

namespace spile {

constexpr std::uintmax_t duckdb_header_bytes = std::uintmax_t{3} * 4096;

namespace duck {
namespace {

bool is_busy(std::string_view message) { return message.contains("Could not set lock"); }

class DuckDbResultSet final : public ResultSet {
 public:
  DuckDbResultSet(duckdb_connection connection, const std::string& sql) {
    const std::shared_lock lock(memory_limit_mutex);
    if (DUCK(prepare)(connection, sql.c_str(), statement_.out()) != DuckDBSuccess)
      throw_error(DUCK(prepare_error)(statement_));
    if (DUCK(execute_prepared_streaming)(statement_, result_.out()) != DuckDBSuccess)
      throw_error(DUCK(result_error)(result_.out()));
    *options_.out() = DUCK(result_get_arrow_options)(result_.out());
    std::vector<duckdb_logical_type> types;
    std::vector<const char*> names;
    for (idx_t i = 0; i < DUCK(column_count)(result_.out()); ++i) {
      types.push_back(DUCK(column_logical_type)(result_.out(), i));
      names.push_back(DUCK(column_name)(result_.out(), i));
    }
    Schema schema;
    auto* error = DUCK(to_arrow_schema)(options_, types.data(), names.data(), types.size(), schema.get());
    for (auto& type : types) DUCK(destroy_logical_type)(&type);
    check(error);
    importer_.emplace(std::move(schema));
  }

  const RecordLayout& layout() const override { return importer_->layout(); }
  const RecordLayout& declared_layout() const override { return layout(); }

  std::optional<RecordBatch> next() override {
    const std::shared_lock lock(memory_limit_mutex);
    const ScopedHandle chunk(DUCK(destroy_data_chunk), DUCK(fetch_chunk)(result_));
    if (static_cast<duckdb_data_chunk>(chunk) == nullptr) {
      if (const char* error = DUCK(result_error)(result_.out())) throw_error(error);
      return std::nullopt;
    }
    Batch batch;
    check(DUCK(data_chunk_to_arrow)(options_, chunk, batch.get()));
    return (*importer_)(std::move(batch));
  }

 private:
  ScopedHandle<duckdb_prepared_statement> statement_{DUCK(destroy_prepare)};
  ScopedHandle<duckdb_result> result_{DUCK(destroy_result)};
  ScopedHandle<duckdb_arrow_options> options_{DUCK(destroy_arrow_options)};
  std::optional<BatchImporter> importer_;
};

class DuckDb final : public Database {
 public:
  explicit DuckDb(const DatabaseSettings& settings) : Database(settings.stop) {
    const std::string file = std::filesystem::absolute(get_database_path(settings.address)).string();
    if (!is_missing_database_file(settings.address)) {
      open(file, settings.lock_wait);
    } else if (settings.create) {
      create(file, settings.lock_wait);
    } else {
      open(":memory:", settings.lock_wait);
    }
    if (DUCK(connect)(database_, connection_.out()) != DuckDBSuccess) throw_error("cannot connect");
    execute("SET write_buffer_row_group_count = 1");
    try_execute("SET TimeZone = 'UTC'");  // without the ICU extension, unknown and already UTC
  }

  /// A new statement waits for the threads of a result set that was not read to its end. Disconnecting does
  /// not, while an exception is in flight.
  ~DuckDb() override { DUCK(query)(connection_, "SELECT 1", nullptr); }

  const Dialect& dialect() const override { return find_dialect("duckdb"); }

  std::int64_t execute(const std::string& sql) override {
    const std::shared_lock lock(memory_limit_mutex);
    ScopedHandle<duckdb_result> result(DUCK(destroy_result));
    if (DUCK(query)(connection_, sql.c_str(), result.out()) != DuckDBSuccess)
      throw_error(DUCK(result_error)(result.out()));
    return static_cast<std::int64_t>(DUCK(rows_changed)(result.out()));
  }
  std::unique_ptr<ResultSet> select(const std::string& sql) override {
    return std::make_unique<DuckDbResultSet>(connection_, sql);
  }
  std::unique_ptr<BulkWriter> open_bulk_writer(const TableName& table, const RecordLayout& layout) override {
    return duck::open_bulk_writer(*this, database_, connection_, table, layout);
  }

  /// The dialect's query goes through all tables, which would make a job of many of them quadratic.
  TableColumns describe(const TableName& name) override {
    if (name.catalog.empty() || (name.catalog + name.text()).contains('"')) return Database::describe(name);
    ScopedHandle<duckdb_table_description> found(DUCK(table_description_destroy));
    if (DUCK(table_description_create_ext)(connection_, name.catalog.c_str(), name.schema.c_str(),
                                           name.table.c_str(), found.out()) != DuckDBSuccess) {
      const char* error_message = DUCK(table_description_error)(found);
      return error_message != nullptr && std::string_view(error_message).starts_with("No table with")
                 ? TableColumns{.layout = {.table = name.table}}
                 : Database::describe(name);
    }
    return describe_with_query(
        "SELECT name, type, (NOT \"notnull\")::INT, pk::INT, 0 FROM pragma_table_info(" +
            dialect().quote_literal(dialect().quote(name)) + ")",
        name);
  }

  std::optional<std::int64_t> recreate_table(const TableName& table) override {
    return duck::truncate_table(*this, table);
  }

  TableName resolve(TableName name) override {
    name.catalog = query_strings("SELECT current_database()").at(0).at(0);
    return Database::resolve(std::move(name));
  }

 private:
  /// DuckDB rejects a file without complete headers, and leaves one behind if it cannot write them.
  void create(const std::string& path, std::chrono::milliseconds lock_timeout) {
    // Never committed. It keeps other runs from removing a file that is being created.
    const AtomicFile creation_lock(path, get_stop_token(),
                                   std::max(lock_timeout, AtomicFile::default_lock_timeout));
    std::error_code ignored;
    const auto remove_file = [&] {
      std::filesystem::remove(std::filesystem::canonical(path, ignored), ignored);
    };
    const auto old_status = std::filesystem::status(path, ignored);
    if (is_incomplete_duckdb_file(path)) remove_file();
    const bool is_new = !std::filesystem::exists(path, ignored);
    try {
      open(path, lock_timeout);
    } catch (const TargetError&) {
      if (is_new && std::filesystem::file_size(path, ignored) < duckdb_header_bytes) remove_file();
      throw;
    }
    if (std::filesystem::exists(old_status))
      std::filesystem::permissions(path, old_status.permissions(), ignored);
  }

  void open(const std::string& path, std::chrono::milliseconds lock_timeout) {
    // One process must open a file only once, also when a job loads several of its tables at a time.
    static auto* const cache = DUCK(create_instance_cache)();
    for (const LockWait lock_wait(lock_timeout, get_stop_token());;) {
      ScopedHandle<duckdb_config> config(DUCK(destroy_config));
      DUCK(create_config)(config.out());
      DUCK(set_config)(config, "autoinstall_known_extensions", "false");
      DUCK(set_config)(config, "autoload_known_extensions", "false");
      char* error = nullptr;
      if (DUCK(get_or_create_from_cache)(cache, path.c_str(), database_.out(), config, &error) ==
          DuckDBSuccess)
        return;
      const std::string message = error != nullptr ? error : "cannot open " + path;
      DUCK(free)(error);
      if (!is_busy(message) || !lock_wait.wait_for_retry()) throw_error(message.c_str());
    }
  }

  ScopedHandle<duckdb_database> database_{DUCK(close)};
  ScopedHandle<duckdb_connection> connection_{DUCK(disconnect)};
};

}  // namespace

// The C API has no finer error codes, so the message text is classified.
void throw_error(const char* text) {
  const std::string_view message = text != nullptr ? text : "an error without a message";
  throw_database_error("DuckDB", message.substr(0, message.find("\n\nLINE")),
                       message.contains("uplicate key")                     ? DatabaseErrorKind::DuplicateKey
                       : is_busy(message) || message.contains("onflict on") ? DatabaseErrorKind::LockTimeout
                       : message.contains("NOT NULL constraint") ? DatabaseErrorKind::NullInRequiredColumn
                       : message.contains("No space left")       ? DatabaseErrorKind::DiskFull
                                                                 : DatabaseErrorKind::Other);
}

void check(duckdb_error_data raw) {
  const ScopedHandle error(DUCK(destroy_error_data), raw);
  if (raw != nullptr && DUCK(error_data_has_error)(raw)) throw_error(DUCK(error_data_message)(raw));
}

}  // namespace duck

bool is_incomplete_duckdb_file(const std::string& path) {
  constexpr std::size_t checksum_bytes = 8;
  constexpr std::string_view magic = "DUCK";
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size >= duckdb_header_bytes) return false;
  std::string start(checksum_bytes + magic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return size == 0 || start.ends_with(magic);
}

std::unique_ptr<Database> open_duckdb(const DatabaseSettings& settings) {
  return std::make_unique<duck::DuckDb>(settings);
}

}  // namespace spile
