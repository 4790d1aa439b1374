#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_selection_options() {
  static constexpr OptionSpec options[] = {
      {.name = "fields",
       .kind = List,
       .value = "A,B",
       .help = "the fields to read, in this order; all by default"},
      {.name = "exclude",
       .kind = List,
       .value = "A,B",
       .help = "fields to exclude; `unreadable` means all that this system cannot return exactly"},
      {.name = "where", .kind = Text, .value = "CONDITION", .help = "filter: read only the rows that match"},
      {.name = "param",
       .kind = Repeated,
       .value = "VALUE",
       .help = "the value for the next ? in the condition"},
      {.name = "limit",
       .kind = Integer,
       .value = "N",
       .help = "read at most N rows: any, or with --skip in key order"},
      {.name = "skip", .kind = Integer, .value = "N", .help = "offset: skip the first N rows in key order"},
      {.name = "limit-each", .help = "with several conditions, apply --limit to each one"},
      {.name = "keep-duplicates", .help = "deliver a row once for each condition that it matches"},
      {.name = "key",
       .kind = List,
       .value = "A,B",
       .help = "fields to page and join by, for a view without a usable key"},
  };
  return {"What to read", options};
}

}  // namespace spile
