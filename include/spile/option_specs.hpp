#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace spile {

/// The one definition of an option, for the command line, job files and every binding.
struct OptionSpec {
  enum class Kind {
    Flag,
    Text,
    Choice,    ///< one of the words in `value`, which reads "a|b|c"
    Integer,   ///< from `min` to `max`
    Size,      ///< bytes, as in 512MB or 2GiB
    Duration,  ///< as in 500ms, 30s, 10m, 2h or 7d; seconds without a unit
    List,      ///< comma-separated, and may be repeated
    Repeated,  ///< text that may be repeated
  };
  std::string_view name;
  Kind kind = Kind::Flag;
  std::string_view value;  ///< the placeholder in the help text
  std::string_view help;
  std::string_view default_value;   ///< in command-line syntax
  std::string_view implicit_value;  ///< if not empty, used when the option has no argument
  std::int64_t min = 0;
  std::int64_t max = std::numeric_limits<std::int64_t>::max();
};

/// Related options, listed under one heading of the help text.
struct OptionGroup {
  std::string_view title;
  std::span<const OptionSpec> options;
};

OptionGroup get_connection_options();
OptionGroup get_selection_options();
OptionGroup get_value_options();
OptionGroup get_load_options();
OptionGroup get_reader_options();
OptionGroup get_search_options();
OptionGroup get_describe_options();
OptionGroup get_target_options();
OptionGroup get_each_options();
OptionGroup get_sql_options();
OptionGroup get_report_options();
OptionGroup get_doctor_options();
OptionGroup get_sandbox_options();
OptionGroup get_window_options();
OptionGroup get_change_options();
OptionGroup get_resume_options();
OptionGroup get_verify_options();
OptionGroup get_vacuum_options();
OptionGroup get_call_options();
OptionGroup get_run_options();
OptionGroup get_schedule_options();
OptionGroup get_server_options();
OptionGroup get_publication_options();

std::span<const OptionGroup> get_option_groups();

/// Throws UsageError, with a suggestion, for an unknown name.
const OptionSpec& find_option(std::string_view name);

/// Whether the caller of a job may set it, in place of the job file.
bool is_job_override(const OptionSpec& option);

/// How a front end writes a setting: `max_deletes=5`, or `max-deletes = 5`.
enum class OptionSpelling { Keyword, JobFile };

/// Messages name settings as the command line does, as in `--max-deletes 5`. Returns `message` in another
/// spelling. Quoted text, commands, and options for which `is_kept` is true stay as they are.
std::string respell_options(std::string_view message, OptionSpelling spelling,
                            const std::function<bool(const OptionSpec&)>& is_kept = {});

}  // namespace spile
