#include "platform/terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "spile/error.hpp"

namespace spile::platform {
namespace {

std::string read_available(int descriptor) {
  std::string bytes(std::size_t{64} << 10, '\0');
  bytes.resize(std::max<ssize_t>(::read(descriptor, bytes.data(), bytes.size()), 0));
  return bytes;
}

}  // namespace

bool is_terminal(Stream stream) { return ::isatty(static_cast<int>(stream)) != 0; }

std::optional<std::size_t> get_terminal_width() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

std::optional<std::string> read_hidden_line(std::string_view prompt) {
  const bool is_interactive = is_terminal(Stream::Input) || is_terminal(Stream::Error);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> terminal(
      is_interactive ? std::fopen("/dev/tty", "r+e") : nullptr, std::fclose);
  termios previous{};
  if (!terminal || ::tcgetattr(::fileno(terminal.get()), &previous) != 0) return std::nullopt;
  const int descriptor = ::fileno(terminal.get());
  // Ctrl-C ends the line instead of the process, which would leave the terminal without echo.
  termios hidden = previous;
  hidden.c_lflag = (hidden.c_lflag & ~(ECHO | ISIG)) | ICANON;
  hidden.c_cc[VEOL] = previous.c_cc[VINTR];
  ::tcsetattr(descriptor, TCSAFLUSH, &hidden);
  ::dprintf(descriptor, "%s", std::string(prompt).c_str());
  std::string line = read_available(descriptor);
  ::tcsetattr(descriptor, TCSAFLUSH, &previous);
  ::dprintf(descriptor, "\n");
  if (!line.ends_with('\n')) throw Cancelled();
  return line;
}

std::optional<std::string> read_stdin(std::chrono::milliseconds timeout) {
  pollfd request{.fd = STDIN_FILENO, .events = POLLIN};
  if (::poll(&request, 1, static_cast<int>(timeout.count())) <= 0) return std::nullopt;
  return read_available(STDIN_FILENO);
}

}  // namespace spile::platform
