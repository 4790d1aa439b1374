#include "platform/terminal.hpp"

#include <future>
#include <thread>

#include "platform/file.hpp"
#include "platform/windows/win32.hpp"
#include "spile/error.hpp"

namespace spile::platform {
namespace {

using namespace win32;

OwnedHandle open_console(const wchar_t* name) {
  return own_handle(::CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                  nullptr, OPEN_EXISTING, 0, nullptr));
}

void write_console(HANDLE console, std::wstring_view text) {
  DWORD written = 0;
  ::WriteConsoleW(console, text.data(), text.size(), &written, nullptr);
}

/// Returns nullopt after Ctrl-C or Ctrl-Z.
std::optional<std::wstring> read_raw_line(HANDLE console) {
  constexpr wchar_t control_c = 3;
  constexpr wchar_t control_z = 26;
  std::wstring line;
  wchar_t character = 0;
  for (DWORD count = 0; ::ReadConsoleW(console, &character, 1, &count, nullptr) != 0 && count == 1;) {
    if (character == control_c || character == control_z) break;
    if (character == L'\r' || character == L'\n') return line;
    if (character != L'\b') {
      line += character;
    } else if (!line.empty()) {
      line.pop_back();
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_terminal(Stream stream) {
  constexpr DWORD handles[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  DWORD mode = 0;
  return ::GetConsoleMode(::GetStdHandle(handles[static_cast<int>(stream)]), &mode) != 0;
}

std::optional<std::size_t> get_terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleScreenBufferInfo(::GetStdHandle(STD_OUTPUT_HANDLE), &screen) == 0) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

std::optional<std::string> read_hidden_line(std::string_view prompt) {
  if (!is_terminal(Stream::Input) && !is_terminal(Stream::Error)) return std::nullopt;
  const OwnedHandle input = open_console(L"CONIN$");
  const OwnedHandle output = open_console(L"CONOUT$");
  DWORD previous = 0;
  if (!input || !output || ::GetConsoleMode(input.get(), &previous) == 0) return std::nullopt;
  ::SetConsoleMode(input.get(), previous & ~(ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT));
  write_console(output.get(), to_wide(prompt));
  const auto line = read_raw_line(input.get());
  ::SetConsoleMode(input.get(), previous);
  write_console(output.get(), L"\r\n");
  if (!line) throw Cancelled();
  return to_utf8(*line) + '\n';
}

std::optional<std::string> read_stdin(std::chrono::milliseconds timeout) {
  // No one call waits for a console, a pipe and a file, so a read outlives its timeout on another thread.
  static std::future<std::string> pending;
  if (!pending.valid()) {
    std::packaged_task<std::string()> task([] {
      std::string bytes(std::size_t{64} << 10, '\0');
      try {
        bytes.resize(File("/dev/stdin", File::Mode::Read).read_some(bytes));
      } catch (const std::system_error&) {
        bytes.clear();
      }
      return bytes;
    });
    pending = task.get_future();
    std::thread(std::move(task)).detach();
  }
  if (pending.wait_for(timeout) != std::future_status::ready) return std::nullopt;
  return pending.get();
}

}  // namespace spile::platform
