#include "spile/option_specs.hpp"

namespace spile {

using enum OptionSpec::Kind;

OptionGroup get_report_options() {
  static constexpr OptionSpec options[] = {
      {.name = "report", .kind = Text, .value = "FILE", .help = "write the statistics of the run as JSON"},
      {.name = "explain", .help = "show the plan, and read no rows"},
      {.name = "json", .help = "machine-readable output"},
  };
  return {"Reporting", options};
}

OptionGroup get_doctor_options() {
  static constexpr OptionSpec options[] = {
      {.name = "support-bundle",
       .kind = Text,
       .value = "FILE",
       .help = "also try a short read of each table, and write all findings and an outline of the traffic, "
               "without secrets or rows, for a bug report"},
  };
  return {"Diagnosis", options};
}

}  // namespace spile
