#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "sql/duck/duck.hpp"
#include "sql/sap/script_state.hpp"

namespace spile::sql {

/// Gives each comparison of an SAP column with a literal the meaning that it has in --where. It must precede
/// DuckDB's optimizer, which takes literals as they are.
void convert_literals(dd::ClientContext& context, ScriptState& state, dd::LogicalOperator& plan);

}  // namespace spile::sql
