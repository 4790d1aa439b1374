#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "platform/file.hpp"
#include "sandbox/settings.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace spile::sandbox {

/// One SQLite connection, for one thread at a time. Its SQL has five more functions:
///
///     cell(record, index, kind, length)   a cell's sort key
///     matches(record, index, pattern)     LIKE
///     has_cells(record, tests)            whether all cells equal their tests; NULL as for = and AND
///     examine()                           true, after calling `on_examine`; fails if that returns false
///     scatter(seed, draw, end)            a seeded number from 1 to `end`
///
/// Failures throw UsageError.
class Database {
 public:
  /// Patterns for matches() are UTF-32 strings of UTF-16 units and these.
  static constexpr char32_t wildcard_one = 0x10000;
  static constexpr char32_t wildcard_any = 0x10001;
  /// The tests of has_cells() are a record. Each cell is NULL for no test, or one of these and the value.
  static constexpr char accepts_null = '?';
  static constexpr char rejects_null = '=';

  /// `memory_name` names the shared in-memory database that is used if settings.database is empty.
  Database(const Settings& settings, const std::string& memory_name);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  void execute(const std::string& sql);
  void roll_back() noexcept;

  std::function<bool()> on_examine;

 private:
  friend class Statement;
  [[noreturn]] void fail() const;
  void add_functions();

  const Settings& settings_;
  sqlite3* handle_ = nullptr;
  std::string key_;
};

class Statement {
 public:
  Statement(Database& database, const std::string& sql);
  ~Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  /// Parameters count from 1. Bytes are borrowed, and a null view is NULL.
  Statement& bind(int parameter, std::string_view bytes);
  Statement& bind(int parameter, std::int64_t number);

  /// False at the end, after which the statement can run again.
  bool step();
  void reset();

  std::string_view bytes(int column) const;
  std::int64_t number(int column) const;
  std::int64_t steps() const;

 private:
  Database& database_;
  sqlite3_stmt* handle_ = nullptr;
};

/// Locks `path` for the lifetime of the result, so that another sandbox cannot replace its tables.
platform::File lock_database_file(const std::string& path);

/// `bytes` as an SQL literal.
std::string to_blob_literal(std::string_view bytes);

}  // namespace spile::sandbox
