// Appends Arrow batches, in as little memory as DuckDB allows.

#include <mutex>

#include "targets/db/drivers/duckdb.hpp"

namespace spile::duck {
namespace {

constexpr std::int64_t vector_rows = 2048;
constexpr std::int64_t max_buffered_bytes = 16 << 20;

/// DuckDB keeps the blocks that it has written until it reaches its memory limit. A low limit that stayed
/// would fail the load once an index outgrew it, so it is lowered only briefly.
void evict_block_cache(Database& database, duckdb_database instance) {
  // Read once, since DuckDB rounds it down when it reports it.
  static const std::string original_limit =
      database.query_strings("SELECT current_setting('memory_limit')").at(0).at(0);
  const std::unique_lock exclusive_lock(memory_limit_mutex, std::try_to_lock);
  ScopedHandle<duckdb_connection> side_connection(DUCK(disconnect));  // an error here aborts no transaction
  if (!exclusive_lock || DUCK(connect)(instance, side_connection.out()) != DuckDBSuccess) return;
  DUCK(query)(side_connection,
              "SET VARIABLE low = (SELECT (sum(memory_usage_bytes) + 8000000) || 'B' FROM duckdb_memory() "
              "WHERE tag <> 'BASE_TABLE'); SET memory_limit = getvariable('low')",
              nullptr);
  DUCK(query)(side_connection, ("SET memory_limit = '" + original_limit + "'").c_str(), nullptr);
}

class DuckDbBulkWriter final : public BulkWriter {
 public:
  DuckDbBulkWriter(Database& database, duckdb_database instance, duckdb_connection connection,
                   TableName table, RecordLayout layout)
      : database_(database),
        instance_(instance),
        connection_(connection),
        table_(std::move(table)),
        layout_(std::move(layout)) {
    check(DUCK(schema_from_arrow)(connection, to_schema(layout_).get(), types_.out()));
  }
  ~DuckDbBulkWriter() override { DUCK(appender_clear)(appender_); }

  void write(const RecordBatch& rows) override {
    buffered_.push_back(rows);
    buffered_bytes_ += rows.bytes(layout_);
    if (buffered_bytes_ < max_buffered_bytes) return;
    if (!is_open() && !is_temporary()) restore_key_sql_ = defer_primary_key(database_, table_);
    flush();
    evict_block_cache(database_, instance_);
  }

  void finish() override {
    flush();
    if (!restore_key_sql_.empty()) database_.execute(restore_key_sql_);
  }

 private:
  bool is_temporary() const { return table_.schema.empty(); }
  bool is_open() const { return static_cast<duckdb_appender>(appender_) != nullptr; }

  void open() {
    check_state(DUCK(appender_create_ext)(connection_, is_temporary() ? "temp" : table_.catalog.c_str(),
                                          is_temporary() ? "main" : table_.schema.c_str(),
                                          table_.table.c_str(), appender_.out()));
    for (const auto& column : layout_.columns)
      check_state(DUCK(appender_add_column)(appender_, column.name.c_str()));
  }

  void flush() {
    const std::shared_lock lock(memory_limit_mutex);
    if (!is_open()) open();
    for (const RecordBatch& rows : std::exchange(buffered_, {})) {
      for (std::int64_t first = 0; first < rows.count; first += vector_rows) {
        Batch batch = to_batch(layout_, rows.slice(first, vector_rows));
        ScopedHandle<duckdb_data_chunk> chunk(DUCK(destroy_data_chunk));
        check(DUCK(data_chunk_from_arrow)(connection_, batch.get(), types_, chunk.out()));
        check_state(DUCK(append_data_chunk)(appender_, chunk));
      }
    }
    buffered_bytes_ = 0;
    check_state(DUCK(appender_flush)(appender_));
  }

  void check_state(duckdb_state state) {
    if (state != DuckDBSuccess) throw_error(DUCK(appender_error)(appender_));
  }

  Database& database_;
  duckdb_database instance_;
  duckdb_connection connection_;
  TableName table_;
  RecordLayout layout_;
  std::vector<RecordBatch> buffered_;
  std::int64_t buffered_bytes_ = 0;
  std::string restore_key_sql_;
  ScopedHandle<duckdb_appender> appender_{DUCK(appender_destroy)};
  ScopedHandle<duckdb_arrow_converted_schema> types_{DUCK(destroy_arrow_converted_schema)};
};

}  // namespace

std::unique_ptr<BulkWriter> open_bulk_writer(Database& database, duckdb_database instance,
                                             duckdb_connection connection, const TableName& table,
                                             const RecordLayout& layout) {
  return std::make_unique<DuckDbBulkWriter>(database, instance, connection, table, layout);
}

}  // namespace spile::duck
