#include "server/flight/metadata.hpp"

#include <arrow/array/builder_binary.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include "server/flight/column_types.hpp"
#include "server/flight/json_rows.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

using arrow::flight::sql::SqlSchema;
using SortedJson = nlohmann::json;

constexpr const char* schema_name = "main";
constexpr std::size_t max_pattern_length = 1000;
/// Each costs SAP a few calls.
constexpr std::size_t max_described_tables = 5000;

/// `pattern` has the wildcards % and _, which a backslash escapes.
bool matches_filter(const std::optional<std::string>& pattern, const std::string& name) {
  if (!pattern) return true;
  if (pattern->size() > max_pattern_length) return false;
  std::string glob;
  bool is_escaped = false;
  for (const char character : *pattern) {
    if (!is_escaped && (character == '%' || character == '_')) {
      glob += character == '%' ? '*' : '?';
    } else if (is_escaped || character != '\\') {
      glob += {'\\', character};
    }
    is_escaped = !is_escaped && character == '\\';
  }
  return fnmatch(lower(glob).c_str(), lower(name).c_str(), 0) == 0;
}

void require_few_tables(std::size_t count) {
  if (count <= max_described_tables) return;
  throw UsageError({fmt::format("this would describe {}, and the limit is {}",
                                format_count(std::int64_t(count), "table"), max_described_tables),
                    "ask for one table, or publish fewer"});
}

std::string get_type_name(const PublishedTable& table) { return table.is_view ? "VIEW" : "TABLE"; }

}  // namespace

std::vector<std::string> MetadataReader::list_systems(
    const std::optional<std::string>& catalog, const std::optional<std::string>& schema_pattern) const {
  std::vector<std::string> systems = publication_.list_systems();
  std::erase_if(systems, [&](const std::string& system) {
    return (catalog && lower(*catalog) != system) || !matches_filter(schema_pattern, schema_name);
  });
  return systems;
}

MetadataReader::Rows MetadataReader::list_catalogs() const {
  SortedJson rows = SortedJson::array();
  for (const std::string& system : publication_.list_systems()) rows.push_back(SortedJson::array({system}));
  std::sort(rows.begin(), rows.end());
  return make_batch(SqlSchema::GetCatalogsSchema(), rows);
}

MetadataReader::Rows MetadataReader::list_schemas(const arrow::flight::sql::GetDbSchemas& filter) const {
  SortedJson rows = SortedJson::array();
  for (const std::string& system : list_systems(filter.catalog, filter.db_schema_filter_pattern))
    rows.push_back(SortedJson::array({system, schema_name}));
  std::sort(rows.begin(), rows.end());
  return make_batch(SqlSchema::GetDbSchemasSchema(), rows);
}

MetadataReader::Rows MetadataReader::list_table_types() {
  return make_batch(SqlSchema::GetTableTypesSchema(),
                    SortedJson::array({SortedJson::array({"TABLE"}), SortedJson::array({"VIEW"})}));
}

MetadataReader::Rows MetadataReader::list_tables(const arrow::flight::sql::GetTables& filter) const {
  // The default system comes first, since a client that names no catalog takes the first table of a name.
  std::vector<PublishedTable> tables;
  for (const std::string& system : list_systems(filter.catalog, filter.db_schema_filter_pattern)) {
    for (PublishedTable& table : publication_.list_tables(user_, system, stop_)) {
      if (matches_filter(filter.table_name_filter_pattern, table.name) &&
          (filter.table_types.empty() ||
           std::ranges::contains(filter.table_types, get_type_name(table), upper)))
        tables.push_back(std::move(table));
    }
  }
  // SQLAlchemy sends a name as the pattern without escaping its underscores, and takes the first match.
  std::ranges::stable_partition(
      tables, [&](const PublishedTable& table) { return table.name == filter.table_name_filter_pattern; });
  if (filter.include_schema) require_few_tables(tables.size());
  SortedJson rows = SortedJson::array();
  arrow::BinaryBuilder schemas;
  for (const PublishedTable& table : tables) {
    if (filter.include_schema) {
      auto columns = publication_.describe(user_, table, stop_);
      if (!columns) continue;
      auto metadata = arrow::key_value_metadata({std::string(metadata::description)}, {table.description});
      if (!columns->notes.empty()) metadata->Append("spile.notes", join(columns->notes, "\n"));
      const auto schema = add_column_metadata(*require_value(arrow::ImportSchema(columns->schema.get())),
                                              table.system, table.name);
      require_ok(schemas.Append(
          std::string_view(*require_value(arrow::ipc::SerializeSchema(*schema->WithMetadata(metadata))))));
    }
    rows.push_back(SortedJson::array({table.system, schema_name, table.name, get_type_name(table)}));
  }
  Rows batch = make_batch(SqlSchema::GetTablesSchema(), rows);
  if (!filter.include_schema) return batch;
  return require_value(batch->AddColumn(batch->num_columns(),
                                        SqlSchema::GetTablesSchemaWithIncludedSchema()->fields().back(),
                                        require_value(schemas.Finish())));
}

MetadataReader::Rows MetadataReader::list_primary_keys(const TableRef& table) const {
  SortedJson rows = SortedJson::array();
  for (const std::string& system : list_systems(table.catalog, table.db_schema)) {
    auto columns = publication_.describe(user_, {system, table.table}, stop_);
    if (!columns) continue;
    const auto schema = require_value(arrow::ImportSchema(columns->schema.get()));
    for (const auto& field : schema->fields()) {
      if (field->metadata() && field->metadata()->Contains(metadata::key))
        rows.push_back(SortedJson::array(
            {system, schema_name, table.table, field->name(), rows.size() + 1, table.table + "_KEY"}));
    }
    break;
  }
  return make_batch(SqlSchema::GetPrimaryKeysSchema(), rows);
}

MetadataReader::Rows MetadataReader::list_foreign_keys(const TableRef* table,
                                                       const TableRef* referenced_table) const {
  constexpr int no_action = 3;
  const TableRef& named = table != nullptr ? *table : *referenced_table;
  SortedJson rows = SortedJson::array();
  for (const std::string& system : list_systems(named.catalog, named.db_schema)) {
    if (referenced_table != nullptr &&
        !std::ranges::contains(list_systems(referenced_table->catalog, referenced_table->db_schema), system))
      continue;
    std::vector<PublishedTable> tables;
    if (table == nullptr) tables = publication_.list_tables(user_, system, stop_);
    if (table != nullptr) tables.emplace_back(system, table->table);
    require_few_tables(tables.size());
    for (const PublishedTable& from : tables) {
      for (const PublishedReference& key : publication_.list_references(user_, from, stop_)) {
        if (referenced_table != nullptr && upper(key.referenced_table) != upper(referenced_table->table))
          continue;
        int sequence = 0;
        for (const auto& [column, referenced_column] : key.columns) {
          rows.push_back(SortedJson::array({system, schema_name, key.referenced_table, referenced_column,
                                            system, schema_name, key.table, column, ++sequence, key.name,
                                            key.referenced_table + "_KEY", no_action, no_action}));
        }
      }
    }
  }
  return make_batch(SqlSchema::GetImportedKeysSchema(), rows);
}

}  // namespace spile::server
