#include "cli/command.hpp"
#include "cli/interrupt.hpp"

namespace spile::cli {
namespace {

int run_vacuum(const Invocation& invocation) {
  Options options = invocation.options;
  if (!invocation.operands.empty()) {
    if (options.has("to")) throw UsageError({"the table is named twice", "give TARGET or --to"});
    options.set("to", invocation.operand());
  }
  const InterruptHandler interrupt;
  const VacuumReport report = vacuum(options, {.stop = interrupt.get_token()});
  if (options.flag("json")) {
    print(report.to_json() + "\n");
  } else if (!report.has_run) {
    for (const std::string& file : report.files) print_message(file + "\n");
  }
  log_info(report.format_summary());
  return 0;
}

}  // namespace

Command make_vacuum_command() {
  return {.name = "vacuum",
          .summary = "delete the files that no recent version of a Delta Lake or Iceberg table references",
          .operand = "TARGET",
          .operands = Command::Operands::Optional,
          .groups = {get_vacuum_options()},
          .extra_options = {"to", "table", "dry-run", "json"},
          .examples = "Example: spile vacuum delta:lake/vbap --retention 30d",
          .run = run_vacuum};
}

}  // namespace spile::cli
