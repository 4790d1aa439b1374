#include "spile/option_specs.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "spile/error.hpp"

namespace spile {

std::span<const OptionGroup> get_option_groups() {
  static const OptionGroup groups[] = {
      get_connection_options(), get_selection_options(),   get_value_options(),  get_load_options(),
      get_reader_options(),     get_window_options(),      get_change_options(), get_resume_options(),
      get_verify_options(),     get_call_options(),        get_run_options(),    get_search_options(),
      get_describe_options(),   get_target_options(),      get_each_options(),   get_sql_options(),
      get_sandbox_options(),    get_report_options(),      get_vacuum_options(), get_schedule_options(),
      get_server_options(),     get_publication_options(), get_doctor_options(),
  };
  return groups;
}

bool is_job_override(const OptionSpec& option) {
  constexpr std::string_view names[] = {
      "var", "today", "full", "max-deletes", "overwrite-other-systems", "unread-columns", "dry-run"};
  const auto has_option = [&](const OptionGroup& group) {
    return std::ranges::contains(group.options, option.name, &OptionSpec::name);
  };
  return std::ranges::contains(names, option.name) ||
         std::ranges::any_of(std::array{get_run_options(), get_connection_options(), get_resume_options(),
                                        get_load_options(), get_report_options()},
                             has_option);
}

const OptionSpec& find_option(std::string_view name) {
  std::string normalized = lower(name);
  std::ranges::replace(normalized, '_', '-');
  for (const auto& group : get_option_groups()) {
    for (const auto& option : group.options) {
      if (option.name == normalized) return option;
    }
  }
  std::vector<std::string> names;
  for (const auto& group : get_option_groups()) {
    for (const auto& option : group.options) names.emplace_back(option.name);
  }
  throw UsageError(
      {.problem = "there is no option " + std::string(name), .remedy = suggest_names(normalized, names)});
}

}  // namespace spile
