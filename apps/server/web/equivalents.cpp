#include "server/web/equivalents.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "platform/shell.hpp"
#include "server/http.hpp"
#include "server/option_groups.hpp"
#include "spile/redaction.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

using enum OptionSpec::Kind;

Options select_copy_options(const Options& all) {
  Options options =
      select_options(all, {get_connection_options(), get_selection_options(), get_value_options(),
                           get_load_options(), get_reader_options(), get_target_options(), get_each_options(),
                           get_window_options(), get_change_options(), get_resume_options()});
  for (const char* name : {"password-command", "mask-key-command"}) {
    if (options.has(name)) options.set(name, "***");
  }
  return options.unset("today").unset("var");
}

using platform::quote_for_shell;

std::string format_argument(const OptionSpec& option, const std::string& value) {
  if (option.kind == Flag) return fmt::format("--{}{}", option.name, value == "true" ? "" : "=false");
  // The command expands variables in the others.
  const bool is_literal = option.name == "param" || option.name == "add-column";
  const bool needs_equals = !option.implicit_value.empty() || value.starts_with('-');
  return fmt::format("--{}{}{}", option.name, needs_equals ? '=' : ' ',
                     quote_for_shell(redact_secrets(is_literal ? value : replace_all(value, "${", "$${"))));
}

/// JSON's escapes are also Python's.
std::string quote_for_python(const std::string& text) { return format_json(redact_secrets(text)); }

std::string format_keyword(const OptionSpec& option, std::vector<std::string> values) {
  const bool is_reserved = option.name == "from" || option.name == "pass";
  const std::string keyword = replace_all(option.name, "-", "_") + (is_reserved ? "_=" : "=");
  if (option.kind == Flag) return keyword + (values.front() == "true" ? "True" : "False");
  if (option.kind == Integer) return keyword + values.front();
  std::ranges::transform(values, values.begin(), quote_for_python);
  return keyword +
         (option.kind == List || option.kind == Repeated ? "[" + join(values, ", ") + "]" : values.front());
}

std::string format_call(std::string_view function, const std::string& operand, const Options& options) {
  std::vector<std::string> arguments;
  if (!operand.empty()) arguments.push_back(quote_for_python(operand));
  for (const auto& [name, values] : options.values())
    arguments.push_back(format_keyword(find_option(name), values));
  if (arguments.size() <= 2) return fmt::format("{}({})", function, join(arguments, ", "));
  return fmt::format("{}(\n    {},\n)", function, join(arguments, ",\n    "));
}

}  // namespace

std::string format_command(const ResolvedSection& section) {
  std::vector<std::string> lines{"spile read " + quote_for_shell(section.table)};
  const Options options = select_copy_options(section.options);
  for (const auto& [name, values] : options.values()) {
    const OptionSpec& option = find_option(name);
    for (const std::string& value : option.kind == List ? std::vector{join(values, ",")} : values)
      lines.push_back(format_argument(option, value));
  }
  return platform::join_command_lines(lines) + "\n";
}

std::string format_python(const ResolvedSection& section) {
  Options options = select_copy_options(section.options);
  Options connection =
      select_options(options, {get_connection_options()}, {"connections", "retries", "retry-wait"});
  for (const auto& [name, values] : connection.values()) options.unset(name);
  const std::string system = connection.text("sap");
  const std::string call =
      options.has("to") ? format_call("report = sap.copy", section.table, options)
                        : format_call("rows = sap.read", section.table,
                                      select_options(options, {get_selection_options(), get_value_options(),
                                                               get_load_options(), get_reader_options()})) +
                              ".to_arrow()";
  return fmt::format("import spile\n\n{}\n{}\n",
                     format_call("sap = spile.connect", system, connection.unset("sap")), call);
}

}  // namespace spile::server
