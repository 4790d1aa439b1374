#include "targets/db/dialects/dialects.hpp"

namespace spile {
namespace {

using namespace dialect_definitions;

/// Standard SQL, for ODBC drivers of other databases.
Dialect generic() {
  return {.name = "generic",
          .product = "",
          .types = {.boolean = "SMALLINT"},
          .supports_nul = false,  // many drivers would end the text there
          .add_column_separator = "",
          .index_staging = "CREATE INDEX {index} ON {stage} ({columns})",
          .merge = Merge::Subqueries};
}

}  // namespace

std::span<const Dialect> get_dialects() {
  static const Dialect all[] = {postgresql(), oracle(),   sql_server(), mysql(), sqlite(),
                                duckdb(),     bigquery(), snowflake(),  hana(),  generic()};
  return all;
}

}  // namespace spile
