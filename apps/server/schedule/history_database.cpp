#include "server/schedule/history_database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include "spile/error.hpp"

namespace spile::server {
namespace {

using SortedJson = nlohmann::json;

int bind_parameter(sqlite3_stmt* statement, int index, const SortedJson& value) {
  if (value.is_null()) return sqlite3_bind_null(statement, index);
  if (value.is_number()) return sqlite3_bind_int64(statement, index, value.get<std::int64_t>());
  const auto& text = value.get_ref<const std::string&>();
  return sqlite3_bind_text(statement, index, text.data(), static_cast<int>(text.size()), SQLITE_STATIC);
}

SortedJson read_column(sqlite3_stmt* statement, int index) {
  const int type = sqlite3_column_type(statement, index);
  if (type == SQLITE_NULL) return nullptr;
  if (type == SQLITE_INTEGER) return sqlite3_column_int64(statement, index);
  return reinterpret_cast<const char*>(sqlite3_column_text(statement, index));
}

}  // namespace

HistoryDatabase::HistoryDatabase(std::filesystem::path path)
    : path_(std::move(path)), connection_(nullptr, sqlite3_close) {
  check_result(sqlite3_open(path_.string().c_str(), std::out_ptr(connection_)));
  // The lock of the first write then lasts until this process ends, however it ends.
  execute("PRAGMA locking_mode = EXCLUSIVE");
  execute("PRAGMA journal_mode = WAL");
  execute("PRAGMA synchronous = FULL");
  execute("PRAGMA foreign_keys = ON");
  run_transaction([] {});
}

void HistoryDatabase::check_result(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  if (result == SQLITE_BUSY) {
    throw TargetError({fmt::format("the run history {} is in use by another process", path_.string()),
                       "give each server a --state directory of its own"});
  }
  const bool is_damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
  throw TargetError(
      {fmt::format("cannot use the run history {}: {}", path_.string(), sqlite3_errmsg(connection_.get())),
       is_damaged ? "remove the file to start an empty history"
                  : "check its permissions and the free space"});
}

std::vector<SortedJson> HistoryDatabase::execute(std::string_view sql,
                                                 const std::vector<SortedJson>& parameters) {
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(nullptr, sqlite3_finalize);
  check_result(sqlite3_prepare_v2(connection_.get(), std::to_address(sql.begin()),
                                  static_cast<int>(sql.size()), std::out_ptr(statement), nullptr));
  for (int index = 0; const SortedJson& parameter : parameters)
    check_result(bind_parameter(statement.get(), ++index, parameter));
  std::vector<SortedJson> rows;
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement.get())) == SQLITE_ROW) {
    SortedJson& row = rows.emplace_back();
    for (int index = 0; index < sqlite3_column_count(statement.get()); ++index)
      row[sqlite3_column_name(statement.get(), index)] = read_column(statement.get(), index);
  }
  check_result(result);
  return rows;
}

void HistoryDatabase::run_transaction(const std::function<void()>& action) {
  execute("BEGIN EXCLUSIVE");
  try {
    action();
    execute("COMMIT");
  } catch (...) {
    // Some errors have rolled back already.
    if (sqlite3_get_autocommit(connection_.get()) == 0) execute("ROLLBACK");
    throw;
  }
}

}  // namespace spile::server
