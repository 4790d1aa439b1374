#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_sql_options() {
  static constexpr OptionSpec options[] = {
      {.name = "query-file", .kind = Text, .value = "FILE", .help = "take the query from this file"},
      {.name = "system",
       .kind = Repeated,
       .value = "NAME=SYSTEM",
       .help = "a further SAP system, as NAME.TABLE; saved connections have their names already"},
      {.name = "analyze", .help = "run the query, and show the plan with each scan's calls, rows and time"},
      {.name = "push-down",
       .kind = Choice,
       .value = "on|off",
       .help = "off disables the pushdown of filters, limits and join keys to SAP",
       .default_value = "on"},
      {.name = "semi-join",
       .kind = Choice,
       .value = "auto|always|never",
       .help = "whether a join sends SAP the keys of its small side; auto does where that is cheaper",
       .default_value = "auto"},
      {.name = "max-keys",
       .kind = Integer,
       .value = "N",
       .help = "maximum distinct keys that a join sends to SAP",
       .default_value = "200000",
       .min = 1,
       .max = 5'000'000},
      {.name = "spill-folder",
       .kind = Text,
       .value = "DIR",
       .help = "the directory for data that exceeds --memory, which here limits the whole query (1GB); "
               "TMPDIR by default"},
  };
  return {"SQL", options};
}

}  // namespace spile
