#pragma once

#include <duckdb/main/database.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include "sql/duck/duck.hpp"
#include "sql/sap/script_state.hpp"

namespace spile::sql {

void register_join_check(dd::DatabaseInstance& database, ScriptState& state);

/// Makes the query fail where an SAP column is compared with a column from elsewhere that holds a value in
/// display form, such as a number without its zeros. It must follow DuckDB's optimizer, which simplifies
/// only joins of plain columns.
void add_join_checks(dd::ClientContext& context, ScriptState& state, dd::LogicalOperator& plan);

}  // namespace spile::sql
