#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "spile/error.hpp"
#include "spile/text.hpp"

namespace spile::cli {
namespace {

std::string get_choices(const OptionSpec& option) {
  return option.kind == OptionSpec::Kind::Choice ? replace_all(option.value, "|", " ") : "";
}

/// Returns the names of the commands, a line of options for each command, and a line of choices for each
/// option.
std::array<std::string, 3> format_tables(fmt::format_string<std::string, std::string> line) {
  std::string names;
  std::string by_command;
  for (const Command& command : get_commands()) {
    names += fmt::format("{} ", command.name);
    std::string options;
    command.for_each_option([&](auto heading, const OptionSpec& option) {
      if (!heading.empty()) options += fmt::format("--{} ", option.name);
    });
    by_command += fmt::format(line, std::string(command.name), options + "--help");
  }
  std::string by_option;
  for (const auto& group : get_option_groups()) {
    for (const auto& option : group.options) {
      if (!get_choices(option).empty())
        by_option += fmt::format(line, fmt::format("--{}", option.name), get_choices(option));
    }
  }
  return {names, by_command, by_option};
}

std::string make_bash_script() {
  const auto [names, by_command, by_option] = format_tables("    {}) words='{}' ;;\n");
  return fmt::format(R"(_spile() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  [[ $word != -* ]] || case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[COMP_CWORD-1]}} in
{}  esac
  [[ $COMP_CWORD != 1 ]] || words='{}--help --version'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _spile spile
)",
                     by_command, by_option, names);
}

std::string make_fish_script() {
  const auto quoted = [](std::string_view text) {
    return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
  };
  std::string script;
  for (const Command& command : get_commands()) {
    script += fmt::format("complete -c spile -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          quoted(command.summary));
    command.for_each_option([&](auto heading, const OptionSpec& option) {
      if (heading.empty()) return;
      const std::string choices = get_choices(option);
      script +=
          fmt::format("complete -c spile -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n", command.name,
                      option.name, choices.empty() ? "" : " -x -a " + quoted(choices), quoted(option.help));
    });
  }
  return script;
}

std::string make_powershell_script() {
  const auto [names, by_command, by_option] = format_tables("    '{}' = '{}'\n");
  return fmt::format(R"(Register-ArgumentCompleter -Native -CommandName spile, spile.exe -ScriptBlock {{
  param($word, $command, $cursor)
  $options = @{{
{}  }}
  $choices = @{{
{}  }}
  $before = @($command.CommandElements | Where-Object {{ $_.Extent.EndOffset -lt $cursor }} | ForEach-Object {{ "$_" }})
  $words = if ($before.Count -le 1) {{ '{}--help --version' }}
    elseif ($choices[$before[-1]]) {{ $choices[$before[-1]] }}
    elseif ($word.StartsWith('-')) {{ $options[$before[1]] }}
  "$words".Split(' ') | Where-Object {{ $_ -and $_.StartsWith($word) }}
}}
)",
                     by_command, by_option, names);
}

int run_completions(const Invocation& invocation) {
  const std::string shell = lower(invocation.operand());
  if (shell == "fish") {
    print(make_fish_script());
  } else if (shell == "powershell") {
    print(make_powershell_script());
  } else if (shell == "bash" || shell == "zsh") {
    print((shell == "zsh" ? "autoload -U +X bashcompinit && bashcompinit\n" : "") + make_bash_script());
  } else {
    throw UsageError(
        {.problem = "there are no completions for " + shell, .remedy = "give bash, zsh, fish or powershell"});
  }
  return 0;
}

}  // namespace

Command make_completions_command() {
  return {.name = "completions",
          .summary = "print completions for bash, zsh, fish or powershell",
          .operand = "SHELL",
          .operands = Command::Operands::One,
          .examples = "Example: source <(spile completions bash)",
          .run = run_completions};
}

}  // namespace spile::cli
