#pragma once

#include "sql/duck/duck.hpp"
#include "sql/sap/script_state.hpp"

namespace duckdb {
struct DBConfig;
}

namespace spile::sql {

/// Lets `ATTACH '' AS name (TYPE sap)` create the catalog for the host's system of that name.
void register_catalog(dd::DBConfig& config, ScriptState& state);

}  // namespace spile::sql
