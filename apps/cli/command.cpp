#include "cli/command.hpp"

#include <algorithm>

namespace spile::cli {

const std::vector<Command>& get_commands() {
  static const std::vector<Command> all{
      make_demo_command(),         //
      make_ui_command(),           //
      make_read_command(),         //
      make_run_command(),          //
      make_verify_command(),       //
      make_vacuum_command(),       //
      make_call_command(),         //
      make_connections_command(),  //
      make_tables_command(),       //
      make_describe_command(),     //
      make_count_command(),        //
      make_sql_command(),          //
      make_serve_command(),        //
      make_doctor_command(),       //
      make_sandbox_command(),      //
      make_manual_command(),       //
      make_completions_command(),
  };
  return all;
}

void Command::for_each_option(const std::function<void(std::string_view, const OptionSpec&)>& visit) const {
  for (const std::string_view extra_option : extra_options) visit("Options", find_option(extra_option));
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options)
      visit(std::ranges::contains(unused_options, option.name) ? "" : group.title, option);
  }
}

}  // namespace spile::cli
