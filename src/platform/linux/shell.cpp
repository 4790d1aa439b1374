#include "platform/shell.hpp"

#include <algorithm>
#include <cctype>

#include "spile/text.hpp"

namespace spile::platform {

std::string quote_for_shell(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-.,/:=+@%").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  if (text.contains('\'') && text.find_first_of("\"$`\\!") == std::string::npos) return '"' + text + '"';
  return "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string join_command_lines(const std::vector<std::string>& lines) { return join(lines, " \\\n  "); }

}  // namespace spile::platform
