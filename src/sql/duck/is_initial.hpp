#pragma once

#include <duckdb/main/database.hpp>
#include <duckdb/planner/expression.hpp>

#include "spile/table.hpp"
#include "sql/duck/duck.hpp"

/// ABAP's `IS [NOT] INITIAL`, which DuckDB's grammar lacks. It is parsed as an operator, and that is replaced
/// in the plan, where the field is known.
namespace spile::sql {

/// `VALUE !~! true` stands for IS INITIAL, and `false` for IS NOT INITIAL.
inline constexpr std::string_view is_initial_operator = "!~!";

void register_is_initial(dd::DatabaseInstance& database);

/// Replaces the keywords by the operator, outside literals and comments.
std::string replace_is_initial_keywords(const std::string& script);

/// The test in plain SQL. `field` is null if the value is not a column of SAP.
dd::unique_ptr<dd::Expression> make_initial_test(dd::unique_ptr<dd::Expression> value, const Field* field);

}  // namespace spile::sql
