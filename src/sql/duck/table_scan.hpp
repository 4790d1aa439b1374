#pragma once

#include <duckdb/planner/operator/logical_get.hpp>

#include "sql/duck/duck.hpp"
#include "sql/sap/scan_state.hpp"

namespace spile::sql {

/// The bind data of one SAP table scan in a plan.
struct ScanData final : dd::TableFunctionData {
  ScanData(dd::TableCatalogEntry& table, Source& source)
      : entry(&table), bind_data(std::make_shared<ScanBindData>(source)) {}

  dd::TableCatalogEntry* entry;
  std::shared_ptr<ScanBindData> bind_data;
  /// Copies of the filters that DuckDB applies to the rows. Their references number the source's columns.
  dd::vector<dd::unique_ptr<dd::Expression>> filters;
};

/// It inspects filters without consuming them, so DuckDB applies each one again to the rows from SAP.
dd::TableFunction scan_function();

/// Null unless `op` reads an SAP table.
ScanData* scan_data(dd::LogicalOperator& op);

}  // namespace spile::sql
