#include "cli/read.hpp"

#include <nlohmann/json.hpp>
#include "platform/terminal.hpp"

namespace spile::cli {

bool writes_standard_output(const Options& options) {
  return !options.has("to") || options.text("to") == "-";
}

bool can_show_progress(const Options& options) {
  return !writes_standard_output(options) || !platform::is_terminal(platform::Stream::Output);
}

void copy_and_report(const InterruptibleSystem& sap, const CopySource& source, const Options& options) {
  const RunReport report = [&] {
    ProgressBar bar(upper(source.text), options.number("limit"), can_show_progress(options));
    return sap.with_progress(bar).copy(source, options);
  }();
  if (report.has_run) {
    if (options.flag("json") && !writes_standard_output(options)) print(report.to_json());
    return log_info(report.format_summary());
  }
  const std::string plan = redact_secrets(report.plan);
  if (!options.flag("json")) return print(plan);
  const bool is_explain = options.flag("explain") && !options.flag("dry-run");
  print(format_json_line(is_explain ? Json{{"plan", plan}} : Json{{"dry_run", split(trim(plan), '\n')}}));
}

std::vector<std::string_view> list_result_options(std::initializer_list<std::string_view> own_options) {
  std::vector<std::string_view> names{
      "mask",       "mask-key-file",    "mask-key-command", "rename",       "column-names",
      "add-column", "conversion-exits", "value-texts",      "key",          "as-text",
      "decimals",   "timestamps",       "stored-amounts",   "real-amounts", "currency",
      "max-errors", "rejects",          "bad-values",       "dry-run",      "var",
      "today"};
  names.append_range(own_options);
  return names;
}

Command make_read_command() {
  return {.name = "read",
          .summary = "copy a table or view; with no --to, show it or write CSV to a pipe",
          .operand = "TABLE",
          .operands = Command::Operands::One,
          .groups = {get_connection_options(), get_selection_options(), get_target_options(),
                     get_each_options(), get_window_options(), get_change_options(), get_resume_options(),
                     get_value_options(), get_load_options(), get_reader_options(), get_report_options()},
          .examples =
              "Example: spile read VBAP --sap sandbox --where \"ERDAT >= '2025-01-01'\" --to vbap.parquet",
          .run = [](const Invocation& invocation) {
            copy_and_report(InterruptibleSystem(invocation.options), invocation.operand(),
                            invocation.options);
            return 0;
          }};
}

}  // namespace spile::cli
