// Recreates a table from its own definition. DuckDB has no grants, and its views refer to tables by name.

#include <fmt/format.h>

#include "common/text.hpp"
#include "targets/db/drivers/duckdb.hpp"

namespace spile::duck {
namespace {

struct TableDefinition {
  std::string create;
  std::vector<std::string> comments;
  std::vector<std::string> indexes;
};

std::int64_t count_rows(Database& database, const TableName& table) {
  const std::string sql = "SELECT count(*) FROM " + database.dialect().quote(table);
  return parse_integer(database.query_strings(sql).at(0).at(0)).value_or(0);
}

/// The condition that finds the table in DuckDB's catalogue.
std::string format_catalog_filter(const Dialect& dialect, const TableName& table) {
  return fmt::format(
      " WHERE database_name = current_database() AND lower(schema_name) = lower({}) AND lower(table_name) = "
      "lower({})",
      dialect.quote_literal(table.schema), dialect.quote_literal(table.table));
}

/// DuckDB fetches the key of each row that it deletes, and from its usual compression of texts that takes
/// twenty times as long as from a dictionary.
void use_dictionary_compression_for_key(Database& database, const std::string& where, std::string& create) {
  if (create.contains('\'')) return;  // a literal could look like a column
  for (const auto& row :
       database.query_strings("SELECT unnest(constraint_column_names) FROM duckdb_constraints()" + where +
                              " AND constraint_type = 'PRIMARY KEY'")) {
    for (const std::string& name : {row.at(0), database.dialect().quote(row.at(0))}) {
      for (const std::string_view before : {"(", ", "}) {
        const std::string column = fmt::format("{}{} VARCHAR", before, name);
        if (const auto at = create.find(column + ","); at != std::string::npos)
          create.insert(at + column.size(), " USING COMPRESSION dictionary");
      }
    }
  }
}

/// Returns nullopt if the table cannot be recreated from its definition.
std::optional<TableDefinition> read_definition(Database& database, const TableName& table) {
  // A definition names its schema without the catalogue, which is ambiguous if the two have the same name.
  if (lower(table.schema) == lower(table.catalog) ||
      !database.query_strings("SELECT 1 FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'")
           .empty()) {
    return std::nullopt;
  }
  const Dialect& dialect = database.dialect();
  const std::string name = dialect.quote(table);
  const std::string where = format_catalog_filter(dialect, table);
  const auto comment = [&](std::vector<std::string>& list, const std::string& object,
                           const std::string& text) {
    if (!text.empty())
      list.push_back(fmt::format("COMMENT ON {} IS {}", object, dialect.quote_literal(text)));
  };
  const auto head = database.query_strings("SELECT sql, comment FROM duckdb_tables()" + where).at(0);
  TableDefinition definition{.create = head.at(0)};
  use_dictionary_compression_for_key(database, where, definition.create);
  comment(definition.comments, "TABLE " + name, head.at(1));
  for (const auto& row :
       database.query_strings("SELECT column_name, comment FROM duckdb_columns()" + where)) {
    comment(definition.comments, "COLUMN " + name + "." + dialect.quote(row.at(0)), row.at(1));
  }
  for (const auto& row :
       database.query_strings("SELECT sql, index_name, comment FROM duckdb_indexes()" + where)) {
    definition.indexes.push_back(row.at(0));
    comment(definition.indexes, "INDEX " + dialect.quote({table.schema, row.at(1), table.catalog}),
            row.at(2));
  }
  return definition;
}

void recreate_table(Database& database, const TableName& table, const TableDefinition& definition) {
  database.execute_all({"DROP TABLE " + database.dialect().quote(table), definition.create});
  database.execute_all(definition.comments);
  database.execute_all(definition.indexes);
}

}  // namespace

// Deleting rows from a key's index costs several times as much as loading them.
std::optional<std::int64_t> truncate_table(Database& database, const TableName& table) {
  const std::int64_t rows = count_rows(database, table);
  const auto definition = rows > 0 ? read_definition(database, table) : std::nullopt;
  if (!definition) return std::nullopt;
  recreate_table(database, table, *definition);
  return rows;
}

// An index that is built at the commit takes far less memory than one that grows with the rows.
std::string defer_primary_key(Database& database, const TableName& table) {
  auto definition = count_rows(database, table) == 0 ? read_definition(database, table) : std::nullopt;
  // DuckDB alters no table on which an index depends.
  if (!definition || !definition->indexes.empty()) return {};
  const auto key = database.query_strings("SELECT constraint_text FROM duckdb_constraints()" +
                                          format_catalog_filter(database.dialect(), table) +
                                          " AND constraint_type = 'PRIMARY KEY'");
  if (key.empty()) return {};
  const std::string suffix = ", " + key[0].at(0) + ");";
  std::string& create = definition->create;
  if (!create.ends_with(suffix)) return {};
  create.replace(create.size() - suffix.size(), suffix.size(), ");");
  recreate_table(database, table, *definition);
  return fmt::format("ALTER TABLE {} ADD {}", database.dialect().quote(table), key[0][0]);
}

}  // namespace spile::duck
