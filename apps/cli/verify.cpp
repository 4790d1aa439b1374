#include "cli/interrupt.hpp"
#include "cli/run.hpp"
#include "spile/job.hpp"

namespace spile::cli {
namespace {

constexpr std::size_t output_bytes = std::size_t{64} << 10;

int run_verify(const Invocation& invocation) {
  const Options& options = invocation.options;
  // No table has a dot in its name.
  if (invocation.operand().contains('.')) return verify_job(invocation);
  if (options.has("only") || options.has("parallel"))
    throw UsageError({"--only and --parallel are for a job file", "leave them out to verify one table"});
  const InterruptibleSystem sap(options);
  std::string lines;
  bool is_stdout_open = true;
  // A closed pipe affects neither the repair nor the exit status.
  const auto flush = [&] {
    try {
      if (is_stdout_open) print(lines);
    } catch (const ClosedPipe&) {
      is_stdout_open = false;
    }
    lines.clear();
  };
  const auto list = [&, json = options.flag("json")](const RowDifference& difference) {
    lines += (json ? difference.to_json() : difference.to_text()) + "\n";
    if (lines.size() > output_bytes) flush();
  };
  const RunReport report = [&] {
    ProgressBar bar(upper(invocation.operand()), 0);
    try {
      return sap.with_progress(bar).verify(invocation.operand(), options, list);
    } catch (const Error&) {
      flush();
      throw;
    }
  }();
  flush();
  log_info(report.format_summary());
  const VerifyFigures verification = report.verification.value_or(VerifyFigures());
  return verification.is_equal() || verification.repaired ? 0 : mismatch_exit_status;
}

}  // namespace

Command make_verify_command() {
  return {
      .name = "verify",
      .summary = "compare a copy, or all of a job, with SAP, and list the missing, extra and different rows",
      .operand = "TABLE|JOB.toml",
      .operands = Command::Operands::One,
      .groups = {get_connection_options(), get_verify_options(), get_target_options(), get_value_options(),
                 get_load_options(), get_reader_options()},
      .extra_options = {"fields", "exclude", "where", "param", "key", "window", "from", "until", "today",
                        "each", "each-query", "each-column", "var", "state", "report", "json", "only",
                        "parallel"},
      .unused_options = {"mode", "delete-where", "add-fields", "field-list", "reject-tables",
                         "unread-columns", "row-numbers", "snapshot", "snapshot-passes"},
      .examples =
          "Example: spile verify VBAP --sap sandbox --to vbap.parquet\nThe exit status is 9 if they differ.",
      .run = run_verify};
}

}  // namespace spile::cli
