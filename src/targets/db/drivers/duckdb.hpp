#pragma once

#include <duckdb.h>

#include <shared_mutex>

#include "targets/db/drivers/driver.hpp"

#define DUCK(name) SPILE_LAZY(SPILE_DUCKDB_LIBRARY, duckdb_##name)

namespace spile::duck {

/// Owns one of DuckDB's handles.
template <class Handle>
class ScopedHandle {
 public:
  template <class Result>
  explicit ScopedHandle(Result (*destroy)(Handle*), Handle handle = {})
      : handle_(handle), destroy_(destroy) {}
  ScopedHandle(const ScopedHandle&) = delete;
  ScopedHandle& operator=(const ScopedHandle&) = delete;
  ~ScopedHandle() { destroy_(&handle_); }
  Handle* out() { return &handle_; }
  operator Handle() const { return handle_; }

 private:
  Handle handle_;
  std::function<void(Handle*)> destroy_;
};

[[noreturn]] void throw_error(const char* text);
/// Throws if `raw` holds an error, and frees it.
void check(duckdb_error_data raw);

/// Held shared by every call that allocates, so that none runs under the low memory limit that
/// evict_block_cache() sets.
inline std::shared_mutex memory_limit_mutex;

/// `database` uses `connection`, which belongs to `instance`.
std::unique_ptr<BulkWriter> open_bulk_writer(Database& database, duckdb_database instance,
                                             duckdb_connection connection, const TableName& table,
                                             const RecordLayout& layout);

/// As Database::truncate_table().
std::optional<std::int64_t> truncate_table(Database& database, const TableName& table);

/// Drops the primary key of an empty table inside a transaction, and returns the statement that restores it.
/// Empty if the table is unchanged.
std::string defer_primary_key(Database& database, const TableName& table);

}  // namespace spile::duck
