#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace spile::platform {

enum class Stream { Input, Output, Error };

bool is_terminal(Stream stream);

/// The column count of the terminal at stdout, or nullopt if there is none.
std::optional<std::size_t> get_terminal_width();

/// Reads one line from the terminal without echo, and returns it with its line break. Returns nullopt if the
/// process is not interactive. Throws Cancelled on Ctrl-C or end of input.
std::optional<std::string> read_hidden_line(std::string_view prompt);

/// Returns the next bytes of stdin: an empty string at its end, and nullopt after `timeout`.
std::optional<std::string> read_stdin(std::chrono::milliseconds timeout);

}  // namespace spile::platform
