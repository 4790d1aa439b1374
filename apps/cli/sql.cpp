
#include <nlohmann/json.hpp>

#include "cli/read.hpp"
#include "platform/file.hpp"
#include "platform/terminal.hpp"
#include "spile/job.hpp"

namespace spile::cli {
namespace {

std::string read_script(const Invocation& invocation) {
  const std::string operand = invocation.operand();
  if (invocation.options.has("query-file")) {
    if (operand.empty()) return read_text_file(invocation.options.text("query-file"));
    throw UsageError({.problem = "a query argument and --query-file are mutually exclusive",
                      .remedy = "give one of them"});
  }
  if (invocation.operands.empty() && platform::is_terminal(platform::Stream::Input)) {
    throw UsageError({.problem = "there is no query",
                      .remedy = "give it in quotes, with --query-file, or on standard input"});
  }
  if (invocation.operands.empty() || operand == "-") return read_text_file("/dev/stdin");
  const bool names_file = operand.ends_with(".sql") && platform::find_file_id(operand);
  return names_file ? read_text_file(operand) : operand;
}

int run_sql(const Invocation& invocation) {
  const Options& options = invocation.options;
  const bool json = options.flag("json");
  const std::string script = read_script(invocation);
  if (invocation.operand() != script) check_file_conflicts(options, {invocation.operand()});
  const InterruptHandler interrupt;
  const RunReport report = [&] {
    ProgressBar bar("SQL", 0, can_show_progress(options));
    return copy_query(expand_query(script, options), options,
                      {.stop = interrupt.get_token(),
                       .on_progress = [&](std::int64_t rows) { bar.update(rows); },
                       .on_warning = log_warning});
  }();
  if (!report.has_run) {
    json ? print(format_json_line({{"plan", redact_secrets(report.plan)}})) : print_message(report.plan);
    for (const auto& note : report.figures.notes) log_info(note + "\n");
    return 0;
  }
  if (json && (!writes_standard_output(options) || options.flag("explain"))) {
    print(report.to_json());
  } else {
    options.flag("explain") ? print_message(report.plan) : log_info(report.plan);
  }
  log_info(report.format_summary());
  return 0;
}

}  // namespace

Command make_sql_command() {
  return {.name = "sql",
          .summary = "run SQL over SAP tables, local files and databases",
          .operand = "QUERY",
          .operands = Command::Operands::Optional,
          .groups = {get_connection_options(), get_sql_options(), get_target_options(), get_load_options(),
                     get_reader_options(), get_report_options()},
          .extra_options =
              list_result_options({"param", "snapshot", "snapshot-passes", "approximate", "unknown-types"}),
          .unused_options = {"field-list", "reject-tables"},
          .examples =
              "Example: spile sql \"SELECT k.KUNNR, sum(p.NETWR) FROM sap.VBAK k JOIN sap.VBAP p "
              "USING (VBELN) GROUP BY 1\" --sap sandbox",
          .run = run_sql};
}

}  // namespace spile::cli
