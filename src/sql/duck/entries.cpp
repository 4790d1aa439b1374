#include "sql/duck/entries.hpp"

#include <fmt/format.h>

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <random>

#include "spile/text.hpp"
#include "sql/duck/syntax.hpp"
#include "sql/duck/table_scan.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/published/views.hpp"

namespace spile::sql {
namespace {

using OwnedEntry = std::unique_ptr<dd::CatalogEntry>;

class TableEntry final : public dd::TableCatalogEntry {
 public:
  TableEntry(dd::SchemaCatalogEntry& parent, dd::CreateTableInfo& info, ScriptState& state, TableView view)
      : TableCatalogEntry(parent.catalog, parent, info),
        source_(state, parent.catalog.GetName(), std::move(view)) {}

  dd::TableFunction GetScanFunction(dd::ClientContext&, dd::unique_ptr<dd::FunctionData>& bound) override {
    bound = dd::make_uniq<ScanData>(*this, source_);
    return scan_function();
  }
  dd::unique_ptr<dd::BaseStatistics> GetStatistics(dd::ClientContext&, dd::column_t) override {
    return nullptr;
  }
  dd::TableStorageInfo GetStorageInfo(dd::ClientContext&) override { return {}; }
  dd::virtual_column_map_t GetVirtualColumns() const override { return {}; }
  dd::vector<dd::column_t> GetRowIdColumns() const override { throw_read_only(); }

 private:
  Source source_;
};

dd::Value make_comment(const std::string& text) { return text.empty() ? dd::Value() : dd::Value(text); }

OwnedEntry make_table_entry(dd::SchemaCatalogEntry& schema, ScriptState& state, const std::string& name,
                            const std::string& description, TableView view) {
  dd::CreateTableInfo info(schema, name);
  info.comment = make_comment(description);
  std::vector<decode::Column> columns = view.columns;
  for (decode::Column& column : columns) column.key = false;
  mark_own_key(columns, *view.table);
  dd::vector<std::string> key;
  for (const decode::Column& column : columns) {
    dd::ColumnDefinition definition(column.name, get_logical_type(column));
    definition.SetComment(make_comment(column.field->description));
    info.columns.AddColumn(std::move(definition));
    if (column.key) key.push_back(column.name);
  }
  if (!key.empty()) info.constraints.push_back(dd::make_uniq<dd::UniqueConstraint>(key, true));
  return std::make_unique<TableEntry>(schema, info, state, std::move(view));
}

/// The view's SAP tables get random names, which the one query of this engine cannot know.
OwnedEntry make_view_entry(dd::SchemaCatalogEntry& schema, ScriptState& state,
                           std::shared_ptr<const PublishedView> view) {
  dd::CreateViewInfo info(schema, view->name);
  info.comment = make_comment(view->description);
  info.query = parse_single_query(view->query);
  std::random_device random;
  for_each_table_name(*info.query, [&](dd::BaseTableRef& table) {
    std::string system = lower(table.catalog_name.empty() ? table.schema_name : table.catalog_name);
    if (system == "sap") system = view->system;
    if (!std::ranges::contains(state.host.systems, system)) return;
    const std::string alias = fmt::format("{:08X}{:08X}{:08X}{:08X}", random(), random(), random(), random());
    state.add_view_table(alias, {view, upper(table.table_name)});
    if (table.alias.empty()) table.alias = table.table_name;
    std::tie(table.catalog_name, table.schema_name, table.table_name) =
        std::tuple(system, DEFAULT_SCHEMA, alias);
  });
  return std::make_unique<dd::ViewCatalogEntry>(schema.catalog, schema, info);
}

}  // namespace

void throw_read_only() {
  throw dd::PermissionException("SAP is read-only here: Spile never writes to it; --to names a target");
}

OwnedEntry find_table_entry(dd::SchemaCatalogEntry& schema, ScriptState& state, const std::string& name) {
  const auto catalog = state.host.connect(schema.catalog.GetName());
  const Table* table = nullptr;
  try {
    table = &catalog->table(name);
  } catch (const UsageError& error) {
    // After USE, DuckDB also looks up file names here.
    state.missing = {error.problem(), error.remedy()};
    return nullptr;
  }
  ScanSettings options =
      parse_scan_settings(catalog->resolve_options(table->name, state.host.settings.scan_options));
  if (state.host.amounts) options.values.amounts = state.host.amounts;
  return make_table_entry(schema, state, table->name, table->description,
                          make_table_view(catalog, *table, options));
}

OwnedEntry find_published_entry(dd::SchemaCatalogEntry& schema, ScriptState& state, const std::string& name,
                                bool described) {
  const std::string& system = schema.catalog.GetName();
  const auto [parent, own_name] = state.find_view_table(name).value_or(ScriptState::ViewTable{nullptr, name});
  auto view = state.host.views->find(system, own_name, parent.get(), described);
  if (!view) {
    state.missing = {
        fmt::format("{} has no published table or view {:?} for this user", system, name.substr(0, 100)),
        "SHOW TABLES lists those that it has"};
    return nullptr;
  }
  if (!view->table) return make_view_entry(schema, state, std::move(view));
  return make_table_entry(schema, state, view->name, view->description, *view->table);
}

std::vector<OwnedEntry> list_published_entries(dd::SchemaCatalogEntry& schema, ScriptState& state) {
  std::vector<OwnedEntry> entries;
  for (const std::string& name : state.host.views->list_names(schema.catalog.GetName())) {
    if (OwnedEntry entry = find_published_entry(schema, state, upper(name), true))
      entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace spile::sql
