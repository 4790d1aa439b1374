#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spile/option_specs.hpp"
#include "spile/options.hpp"

namespace spile::cli {

/// The parsed arguments of a command.
struct Invocation {
  std::vector<std::string> operands;
  Options options;

  std::string operand() const { return operands.empty() ? "" : operands.front(); }
};

/// The one definition of a command, for parsing, help and completions.
struct Command {
  enum class Operands { None, One, Optional, Any };

  std::string_view name;
  std::string_view summary;
  std::string_view operand;  ///< its placeholder in the help text
  Operands operands = Operands::None;
  std::vector<OptionGroup> groups;
  std::vector<std::string_view> extra_options;  ///< options from other groups
  /// Options of `groups` that the command ignores or rejects itself. Help and completions omit them.
  std::vector<std::string_view> unused_options;
  std::string_view examples;
  /// Returns the exit status, or throws Error.
  int (*run)(const Invocation&) = nullptr;

  /// Calls `visit` for each accepted option, with its help heading, which is empty for an unused one.
  void for_each_option(const std::function<void(std::string_view heading, const OptionSpec&)>& visit) const;
};

const std::vector<Command>& get_commands();

Command make_demo_command();
Command make_read_command();
Command make_connections_command();
Command make_run_command();
Command make_verify_command();
Command make_vacuum_command();
Command make_call_command();
Command make_tables_command();
Command make_describe_command();
Command make_count_command();
Command make_sql_command();
Command make_serve_command();
Command make_ui_command();
Command make_doctor_command();
Command make_sandbox_command();
Command make_manual_command();
Command make_completions_command();

}  // namespace spile::cli
