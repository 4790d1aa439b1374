#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_search_options() {
  static constexpr OptionSpec options[] = {
      {.name = "text",
       .kind = Text,
       .value = "WORDS",
       .help = "words that the description must contain, in any order, ignoring case"},
      {.name = "kind",
       .kind = List,
       .value = "A,B",
       .help = "any of table, view, cds, pool, cluster and structure; all but structure by default"},
      {.name = "field",
       .kind = List,
       .value = "A,B",
       .help = "names of fields that a table must all have; they may contain * and ?"},
      {.name = "browse", .help = "count the names by their next letter"},
  };
  return {"Search", options};
}

OptionGroup get_describe_options() {
  static constexpr OptionSpec options[] = {
      {.name = "ddl",
       .kind = Text,
       .value = "DIALECT",
       .help = "print CREATE TABLE for postgresql, oracle, sqlserver, mysql, sqlite, duckdb, bigquery, "
               "snowflake, hana or generic"},
  };
  return {"Description", options};
}

}  // namespace spile
