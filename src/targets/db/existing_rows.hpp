#pragma once

#include "targets/db/inspect.hpp"

namespace spile {

/// Checks on the rows that a table holds before a load. The arguments outlive it.
class ExistingRows {
 public:
  ExistingRows(Database& database, const TableName& table, const RecordLayout& columns,
               const LoadRequest& request, const LoadSource& source);

  /// Throws DataError if the load would delete a row of another client.
  void check_deleted_clients() const;

  /// Throws UsageError if a retained row of the source's client has a value for a field that is not read.
  void check_unread_columns() const;
  /// Removes those values, and returns the names of their columns.
  std::vector<std::string> clear_unread_columns() const;

 private:
  const Column* find_client_column() const;
  std::string format_client_condition() const;
  std::string format_empty_value(const Column& column) const;
  std::string format_filled_condition(const Column& column) const;
  std::vector<Column> find_filled_unread_columns() const;

  Database& database_;
  const Dialect& dialect_;
  const TableName& table_;
  const RecordLayout& columns_;
  const LoadRequest& request_;
  const LoadSource& source_;
};

/// Whether a row of the table meets `condition`, which is SQL.
bool has_matching_row(Database& database, const TableName& table, const std::string& condition = "1 = 1");

}  // namespace spile
