// The man page, in roff, from the same table as the help.
#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "spile/text.hpp"
#include "spile/version.hpp"

namespace spile::cli {
namespace {

std::string escape_roff(std::string_view text) {
  std::string plain = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replace_all(replace_all(replace_all(plain, "'", "\\(aq"), "`", "\\(ga"), "\n", "\n.br\n\\&");
}

std::string format_option_entry(const OptionSpec& option) {
  const std::string value = option.kind == OptionSpec::Kind::Flag ? ""
                            : option.implicit_value.empty()       ? fmt::format(" {}", option.value)
                                                                  : fmt::format(" [{}]", option.value);
  return fmt::format(
      ".TP\n\\fB\\-\\-{}\\fR\\fI{}\\fR\n{}{}\n", escape_roff(option.name), escape_roff(value),
      escape_roff(option.help),
      option.default_value.empty() ? "" : fmt::format(" (default: {})", escape_roff(option.default_value)));
}

std::string format_command_entry(const Command& command) {
  constexpr std::string_view forms[] = {"", " {}", " [{}]", " [{}...]"};
  const std::string operand =
      fmt::format(fmt::runtime(forms[std::to_underlying(command.operands)]), command.operand);
  std::string text =
      fmt::format(".SS \"spile {}{}\"\n{}\n", command.name, operand, escape_roff(command.summary));
  std::vector<std::string> options;
  options.reserve(command.groups.size() + command.extra_options.size());
  for (const OptionGroup& group : command.groups) options.push_back(fmt::format("\"{}\"", group.title));
  for (const std::string_view name : command.extra_options) options.push_back(fmt::format("--{}", name));
  if (!options.empty()) text += fmt::format(".PP\nOptions: {}\n", escape_roff(join(options, ", ")));
  return command.examples.empty() ? text : text + fmt::format(".PP\n{}\n", escape_roff(command.examples));
}

constexpr std::string_view trailer = R"(.SH ENVIRONMENT
.TP
.B SPILE_SAP
the system, if \-\-sap is not set
.TP
.BR SAP_PASSWD ", " SAP_PASSWD_FILE ", " SAP_PASSWD_COMMAND
the SAP password; it is never taken from an argument
.TP
.BR SAP_USER ", " SAP_CLIENT ", ..."
defaults for keys that the connection does not set
.TP
.B SPILE_TARGET_PASSWORD
the password of a target database
.SH FILES
.TP
.I ~/.config/spile/connections.toml
saved connections
.SH EXIT STATUS
0 done, 1 other failure, 2 wrong usage, 3 no connection, 4 logon refused, 5 missing authorization,
6 failure in SAP, 7 rows that cannot be read or stored exactly, 8 target not written, 130 interrupted.
.SH SEE ALSO
The pages in share/doc/spile.
)";

int run_manual(const Invocation& /*invocation*/) {
  std::string page = fmt::format(
      ".TH SPILE 1 \"\" \"spile {}\"\n.nh\n.ad l\n"
      ".SH NAME\nspile \\- copy SAP tables into files, databases, data frames and SQL\n"
      ".SH SYNOPSIS\n.B spile\n.I COMMAND\n[\\fIOPTION\\fR...]\n.br\n.B spile \\-\\-version\n"
      ".SH DESCRIPTION\nSpile reads through RFC_READ_TABLE and compatible functions, with nothing installed "
      "in SAP.\n"
      "Data goes to standard output, and progress and messages to standard error.\n.SH COMMANDS\n",
      version());
  for (const Command& command : get_commands()) page += format_command_entry(command);
  page += ".SH OPTIONS\n";
  for (const OptionGroup& group : get_option_groups()) {
    page += fmt::format(".SS \"{}\"\n", escape_roff(group.title));
    for (const OptionSpec& option : group.options) page += format_option_entry(option);
  }
  print(page.append(trailer));
  return 0;
}

}  // namespace

Command make_manual_command() {
  return {.name = "manual",
          .summary = "print the man page",
          .examples = "Example: spile manual | man -l -",
          .run = run_manual};
}

}  // namespace spile::cli
