#pragma once

// The syntax of the shell that users paste commands into: sh, or PowerShell on Windows.

#include <string>
#include <vector>

namespace spile::platform {

/// `text` as one literal argument.
std::string quote_for_shell(const std::string& text);

/// One command that continues over `lines`.
std::string join_command_lines(const std::vector<std::string>& lines);

}  // namespace spile::platform
