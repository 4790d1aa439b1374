
#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "platform/process.hpp"
#include "spile/job.hpp"
#include "spile/redaction.hpp"
#include "spile/text.hpp"

namespace spile::cli {
namespace {

using Kind = OptionSpec::Kind;
using Operands = Command::Operands;

constexpr int usage_exit_status = 2;

void add_option(CLI::App& app, std::string_view heading, const OptionSpec& spec, Arguments& arguments) {
  std::string help(spec.help);
  if (!spec.default_value.empty()) help += " (" + std::string(spec.default_value) + ")";
  const std::string name = "--" + std::string(spec.name);
  const auto set = [&](const CLI::results_t& values) {
    for (const auto& value : values)
      arguments.emplace_back(spec.name,
                             value.empty() && !spec.implicit_value.empty() ? spec.implicit_value : value);
    return true;
  };
  CLI::Option* option = nullptr;
  if (spec.kind == Kind::Flag) {
    option = app.add_flag_function(
        name, [&](std::int64_t on) { arguments.emplace_back(spec.name, on > 0 ? "true" : "false"); }, help);
  } else {
    option = app.add_option(name, set, help)
                 ->type_name(std::string(spec.value))
                 ->expected(spec.implicit_value.empty() ? 1 : 0, 1);
    // Only list options may repeat: a second --where would silently override the first.
    if (spec.kind == Kind::List || spec.kind == Kind::Repeated) option->take_all();
    option->option_text(spec.implicit_value.empty() ? std::string(spec.value)
                                                    : "[" + std::string(spec.value) + "]");
  }
  option->group(std::string(heading));
}

void reject_extra_arguments(const Command& command, const std::vector<std::string>& extras) {
  if (extras.empty()) return;
  const std::string argument = redact_secrets(extras.front());
  const std::string word = argument.substr(0, argument.find('='));
  const std::string help = "see `spile " + std::string(command.name) + " --help`";
  if (!word.starts_with("--")) {
    throw UsageError({.problem = "unexpected argument " + word,
                      .remedy = "put quotes around a value with spaces, or " + help});
  }
  std::vector<std::string> names;
  command.for_each_option(
      [&](auto, const OptionSpec& spec) { names.push_back("--" + std::string(spec.name)); });
  const std::string hint = suggest_names(word, names);
  throw UsageError({.problem = "spile " + std::string(command.name) + " has no option " + word,
                    .remedy = hint.empty() ? help : hint});
}

int run(std::vector<std::string> arguments) {
  const std::size_t count = arguments.size();
  if (count > 1 && arguments[1] == "help") {  // as in git
    arguments.erase(arguments.begin() + 1);
    arguments.emplace_back("--help");
  }
  for (const std::string& argument : arguments) register_secrets_in(argument);
  CLI::App app("Spile copies SAP tables into files, databases, data frames and SQL.", "spile");
  app.set_version_flag("--version", "spile " + std::string(version()));
  app.allow_extras()->footer("Start with `spile demo`. `spile COMMAND --help` lists a command's options.");
  Invocation invocation;
  Arguments option_texts;
  const Command* selected = nullptr;
  for (const Command& command : get_commands()) {
    CLI::App* subcommand = app.add_subcommand(std::string(command.name), std::string(command.summary));
    if (count < 2 || command.name != arguments[1]) continue;
    selected = &command;
    subcommand->allow_extras()->footer(std::string(command.examples));
    if (command.operands != Operands::None) {
      auto* operand = subcommand->add_option(std::string(command.operand), [&](const CLI::results_t& values) {
        invocation.operands = values;
        return true;
      });
      operand->type_name("")->required(command.operands == Operands::One);
      if (command.operands == Operands::Any) operand->expected(0, -1)->allow_extra_args();
    }
    command.for_each_option(
        [&](auto heading, const OptionSpec& spec) { add_option(*subcommand, heading, spec, option_texts); });
  }
  app.require_subcommand(0, 1);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend() - 1));  // the order that CLI11 expects
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(
        {.problem = error.what(),
         .remedy = "see `spile " + std::string(selected ? selected->name : "COMMAND") + " --help`"});
  }
  if (selected != nullptr) {
    reject_extra_arguments(*selected, app.remaining(true));
    const bool reads_table = selected->operand.starts_with("TABLE") || selected->operand == "FUNCTION";
    invocation.options = expand_arguments(option_texts, reads_table ? invocation.operand() : "");
    for (const auto& [name, values] : invocation.options.values())
      std::ranges::for_each(values, register_secrets_in);
    check_file_conflicts(invocation.options);
    configure_logging(invocation.options);
    return selected->run(invocation);
  }
  if (count < 2) {
    log_info(app.help());
    return usage_exit_status;
  }
  std::vector<std::string> names;
  for (const Command& command : get_commands()) names.emplace_back(command.name);
  const std::string hint = suggest_names(arguments[1], names);
  throw UsageError({.problem = "there is no command " + arguments[1],
                    .remedy = hint.empty() ? "see `spile --help`" : hint});
}

}  // namespace
}  // namespace spile::cli

int main(int count, char** arguments) {
  try {
    return spile::cli::run(spile::platform::initialize_program(count, arguments));
  } catch (const spile::ClosedPipe&) {
    return 0;
  } catch (const spile::Error& error) {
    spile::cli::log_error(error.problem(), error.remedy());
    return error.exit_status();
  } catch (const std::exception& error) {
    spile::cli::log_error(error.what(), "");
    return 1;
  }
}
