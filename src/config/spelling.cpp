#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "spile/option_specs.hpp"

namespace spile {
namespace {

using Kind = OptionSpec::Kind;

const OptionSpec* find_known_option(std::string_view name) {
  for (const OptionGroup& group : get_option_groups()) {
    if (const auto found = std::ranges::find(group.options, name, &OptionSpec::name);
        found != group.options.end())
      return &*found;
  }
  return nullptr;
}

/// The length of the quoted text or the command line with which `text` starts; 0 if there is none.
std::size_t get_verbatim_length(std::string_view text) {
  if (text.starts_with("  spile ")) return std::min(text.find('\n'), text.size());
  const auto end =
      std::string_view("'\"`").contains(text[0]) ? text.find(text[0], 1) : std::string_view::npos;
  return end == std::string_view::npos ? 0 : end + 1;
}

/// The value with which `text`, the rest of a message after an option, starts; empty if prose follows.
std::string_view find_value(const OptionSpec& option, std::string_view text) {
  if (option.kind == Kind::Flag || (!text.starts_with(' ') && !text.starts_with('='))) return {};
  std::string_view word = text.substr(1, text.find_first_of(" \n", 1) - 1);
  word = word.substr(0, word.find_last_not_of(",;:.)") + 1);
  if (word.empty() || word[0] == '\'' || word[0] == '"' || word.starts_with("--")) return {};
  const bool is_choice = option.kind == Kind::Choice && std::ranges::contains(split(option.value, '|'), word);
  return is_choice || is_digit(word[0]) || word[0] != lower(word)[0] || word.contains(':') ? word : "";
}

std::string format_setting(const OptionSpec& option, std::string_view value, OptionSpelling spelling) {
  const bool is_keyword = spelling == OptionSpelling::Keyword;
  const std::string name = is_keyword ? replace_all(option.name, "-", "_") : std::string(option.name);
  if (option.kind == Kind::Flag) return name + (is_keyword ? "=True" : " = true");
  if (value.empty()) return "`" + name + "`";
  const std::string_view quote = option.kind == Kind::Integer || parse_integer(value) ? "" : "'";
  return fmt::format("{}{}{}{}{}", name, is_keyword ? "=" : " = ", quote, value, quote);
}

}  // namespace

std::string respell_options(std::string_view message, OptionSpelling spelling,
                            const std::function<bool(const OptionSpec&)>& is_kept) {
  std::string text;
  while (!message.empty()) {
    const bool starts_word = text.empty() || std::string_view(" \n(").contains(text.back());
    std::size_t length = starts_word ? get_verbatim_length(message) : 0;
    const OptionSpec* option = nullptr;
    if (starts_word && message.starts_with("--"))
      option =
          find_known_option(message.substr(2, message.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") - 2));
    if (option == nullptr || (is_kept && is_kept(*option))) {
      length = std::max<std::size_t>(length, 1);
      text += message.substr(0, length);
    } else {
      length = 2 + option->name.size();
      const std::string_view value = find_value(*option, message.substr(length));
      text += format_setting(*option, value, spelling);
      length += value.empty() ? 0 : value.size() + 1;
    }
    message.remove_prefix(length);
  }
  return text;
}

}  // namespace spile
