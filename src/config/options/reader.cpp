#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_reader_options() {
  static constexpr OptionSpec options[] = {
      {.name = "reader",
       .kind = Text,
       .value = "FUNCTION",
       .help = "the function that reads tables; the best one by default"},
      {.name = "reader-result",
       .kind = Text,
       .value = "TABLE",
       .help = "its result table, such as DATA or ET_DATA"},
      {.name = "reader-width",
       .kind = Integer,
       .value = "N",
       .help = "characters in a row of that table",
       .min = 1,
       .max = 1'000'000},
      {.name = "reader-conditions",
       .kind = Text,
       .value = "TABLE",
       .help = "its table of conditions; OPTIONS_BKPF takes the fields of BKPF"},
      {.name = "reader-line-width",
       .kind = Integer,
       .value = "N",
       .help = "characters in a line of conditions",
       .min = 40,
       .max = 10'000},
      {.name = "reader-sorts", .kind = Choice, .value = "yes|no", .help = "whether it supports GET_SORTED"},
      {.name = "reader-fields",
       .kind = Choice,
       .value = "yes|no",
       .help = "whether it supports a field list (projection)"},
      {.name = "reader-numbers",
       .kind = Choice,
       .value = "plain|grouped",
       .help = "grouped: with the user's separators, and all decimals"},
      {.name = "reader-date", .kind = Text, .value = "FORMAT", .help = "its date format, such as DD.MM.YYYY"},
      {.name = "reader-time", .kind = Text, .value = "FORMAT", .help = "its time format, such as HH:MM:SS"},
  };
  return {"Reader (found by probing; these override it)", options};
}

}  // namespace spile
