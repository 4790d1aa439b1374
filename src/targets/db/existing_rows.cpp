#include "targets/db/existing_rows.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace spile {

bool has_matching_row(Database& database, const TableName& table, const std::string& condition) {
  const Dialect& dialect = database.dialect();
  // An unknown database may reject a SELECT without a FROM clause.
  if (dialect.name == "generic") {
    const std::string sql = fmt::format("SELECT count(*) FROM {} WHERE {}", dialect.quote(table), condition);
    return parse_integer(database.query_strings(sql).at(0).at(0)) != 0;
  }
  // BigQuery rejects a WHERE clause without a FROM clause.
  const std::string sql =
      fmt::format("SELECT CASE WHEN EXISTS (SELECT 1 FROM {} WHERE {}) THEN 1 ELSE 0 END{}",
                  dialect.quote(table), condition, dialect.dummy_from_clause);
  return database.query_strings(sql).at(0).at(0) == "1";
}

ExistingRows::ExistingRows(Database& database, const TableName& table, const RecordLayout& columns,
                           const LoadRequest& request, const LoadSource& source)
    : database_(database),
      dialect_(database.dialect()),
      table_(table),
      columns_(columns),
      request_(request),
      source_(source) {}

const Column* ExistingRows::find_client_column() const {
  const int index = source_.client_field.empty() ? -1 : match_columns({source_.client_field}, columns_)[0];
  return index < 0 ? nullptr : &columns_.columns[index];
}

std::string ExistingRows::format_client_condition() const {
  const Column* column = find_client_column();
  if (column == nullptr) return "1 = 1";
  const auto number = column->type == ColumnType::Text ? std::nullopt : parse_integer(source_.client);
  return dialect_.quote(column->name) + " = " +
         (number ? std::to_string(*number) : dialect_.quote_literal(source_.client));
}

void ExistingRows::check_deleted_clients() const {
  const Column* column = find_client_column();
  if (column == nullptr || request_.overwrites_other_systems) return;
  const auto bounds = database_.query_strings(
      fmt::format("SELECT min({0}), max({0}) FROM {1}{2}", dialect_.quote(column->name),
                  dialect_.quote(table_), request_.format_delete_clause()));
  for (const std::string& client : bounds.at(0)) {
    if (trim(client).empty() || is_same_client(trim(client), source_.client)) continue;
    throw DataError(
        {.problem = fmt::format("this load from client {} would delete rows of client {} from {}; the target "
                                "is unchanged",
                                source_.client, trim(client), table_.text()),
         .remedy = fmt::format("to keep them, restrict the load with --delete-where {}; to delete them, give "
                               "--overwrite-other-systems",
                               "\"" + replace_all(format_client_condition(), "\"", "") + "\"")});
  }
}

std::string ExistingRows::format_empty_value(const Column& column) const {
  using enum ColumnType;
  if (column.nullable) return "NULL";
  if (column.type == Text) return dialect_.quote_literal(dialect_.empty_is_null ? " " : "");
  return std::ranges::contains(std::array{Integer, Real, Decimal, Number}, column.type) ? "0" : "NULL";
}

std::string ExistingRows::format_filled_condition(const Column& column) const {
  const std::string empty = format_empty_value(column);
  return dialect_.quote(column.name) + (empty == "NULL" ? " IS NOT NULL" : " <> " + empty);
}

std::vector<Column> ExistingRows::find_filled_unread_columns() const {
  if (request_.replace_all) return {};
  std::vector<Column> unread;
  std::vector<std::string> terms;
  for (const int index : match_columns(source_.unread_fields, columns_)) {
    if (index < 0 || columns_.columns[index].key) continue;
    const Column& column = unread.emplace_back(columns_.columns[index]);
    terms.push_back(fmt::format("max(CASE WHEN {} THEN 1 ELSE 0 END)", format_filled_condition(column)));
  }
  if (unread.empty()) return {};
  const auto flags = database_.query_strings(
      fmt::format("SELECT {} FROM {} WHERE {} AND {}", join(terms, ", "), dialect_.quote(table_),
                  request_.format_retained_condition(), format_client_condition()));
  std::vector<Column> filled;
  for (std::size_t i = 0; i < unread.size(); ++i) {
    if (flags.at(0).at(i) == "1") filled.push_back(unread[i]);
  }
  return filled;
}

void ExistingRows::check_unread_columns() const {
  const auto filled = find_filled_unread_columns();
  if (filled.empty()) return;
  throw UsageError({.problem = fmt::format("{} would keep old values in columns that are no longer read: {}",
                                           table_.text(), join(get_column_names({.columns = filled}), ", ")),
                    .remedy = "give --unread-columns clear to erase them, or --unread-columns keep if "
                              "another load maintains them"});
}

std::vector<std::string> ExistingRows::clear_unread_columns() const {
  const auto filled = find_filled_unread_columns();
  if (filled.empty()) return {};
  std::vector<std::string> assignments;
  assignments.reserve(filled.size());
  for (const Column& column : filled)
    assignments.push_back(dialect_.quote(column.name) + " = " + format_empty_value(column));
  database_.execute(fmt::format("UPDATE {} SET {} WHERE {}", dialect_.quote(table_), join(assignments, ", "),
                                format_client_condition()));
  return get_column_names({.columns = filled});
}

}  // namespace spile
