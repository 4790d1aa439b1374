#include "platform/shell.hpp"

#include <algorithm>
#include <cctype>

#include "spile/text.hpp"

namespace spile::platform {

std::string quote_for_shell(const std::string& text) {
  const auto is_plain = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '_';
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string escaped = text;
  // Typographic quotes also end a string.
  for (const std::string quote : {"'", "\u2018", "\u2019", "\u201A", "\u201B"})
    escaped = replace_all(escaped, quote, quote + quote);
  return "'" + escaped + "'";
}

std::string join_command_lines(const std::vector<std::string>& lines) { return join(lines, " `\n  "); }

}  // namespace spile::platform
