#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "sql/duck/duck.hpp"
#include "sql/sap/script_state.hpp"

namespace spile::sql {

/// Throws UsageError if `plan` tests a masked column for equality with an SAP column that has no mask or
/// another one, or with a constant that the mask cannot produce. The outcome depends on no row, and the
/// message has no constant. It must precede DuckDB's optimizer and convert_literals().
void check_masked_comparisons(dd::ClientContext& context, ScriptState& state, dd::LogicalOperator& plan);

}  // namespace spile::sql
