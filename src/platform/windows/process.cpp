#include "platform/process.hpp"

#include "platform/windows/win32.hpp"
// clang-format off
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <psapi.h>
#include <shellapi.h>
// clang-format on

#include <cstdio>
#include <system_error>

#include "platform/abandoned_thread.hpp"

namespace spile::platform {
namespace {

using namespace win32;

/// The console belongs to the shell, and keeps its settings after this program.
class ConsoleSettings {
 public:
  ConsoleSettings() {
    ::SetConsoleOutputCP(CP_UTF8);
    if (has_mode_) ::SetConsoleMode(output_, mode_ | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  ConsoleSettings(const ConsoleSettings&) = delete;
  ConsoleSettings& operator=(const ConsoleSettings&) = delete;
  ~ConsoleSettings() {
    ::SetConsoleOutputCP(code_page_);
    if (has_mode_) ::SetConsoleMode(output_, mode_);
  }

 private:
  UINT code_page_ = ::GetConsoleOutputCP();
  HANDLE output_ = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode_ = 0;
  bool has_mode_ = ::GetConsoleMode(output_, &mode_) != 0;
};

}  // namespace

std::optional<std::string> find_env(const std::string& name) {
  const std::wstring wide_name = to_wide(name);
  std::wstring value(::GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  value.resize(::GetEnvironmentVariableW(wide_name.c_str(), value.data(), value.size()));
  return to_utf8(value);
}

std::vector<std::string> list_env() {
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> block(::GetEnvironmentStringsW(),
                                                                             ::FreeEnvironmentStringsW);
  std::vector<std::string> variables;
  for (const wchar_t* entry = block.get(); entry != nullptr && *entry != 0; entry += std::wcslen(entry) + 1)
    variables.push_back(to_utf8(entry));
  return variables;
}

std::vector<std::string> initialize_program(int /*count*/, char** /*arguments*/) {
  static const ConsoleSettings console;
  for (std::FILE* stream : {stdin, stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
  // Otherwise a stray DLL in the working directory could satisfy a library's own LoadLibrary().
  ::SetDllDirectoryW(L"");
  int count = 0;
  wchar_t** wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  const LocalMemory owned(wide, ::LocalFree);
  std::vector<std::string> arguments;
  for (int i = 0; i < count; ++i) arguments.push_back(to_utf8(wide[i]));
  return arguments;
}

std::int64_t get_process_id() { return ::GetCurrentProcessId(); }

void release_free_memory() { ::_heapmin(); }

std::int64_t get_peak_memory_bytes() {
  PROCESS_MEMORY_COUNTERS counters{};
  ::K32GetProcessMemoryInfo(::GetCurrentProcess(), &counters, sizeof counters);
  return static_cast<std::int64_t>(counters.PeakWorkingSetSize);
}

CommandResult run_shell_command(const std::string& command, std::size_t max_bytes) {
  std::string output(max_bytes, '\0');
  // cmd.exe removes the first and the last quote of its command.
  std::FILE* pipe = ::_wpopen(to_wide('"' + command + '"').c_str(), L"rb");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category());
  output.resize(std::fread(output.data(), 1, output.size(), pipe));
  return {::_pclose(pipe), std::move(output)};
}

std::string make_command_in_directory(const std::filesystem::path& directory, const std::string& command) {
  // cmd.exe expands variables inside quotes. An empty substring of one keeps a percent sign literal.
  std::string escaped;
  for (const char character : std::filesystem::path(directory).make_preferred().string())
    escaped += character == '%' ? "%%cd:~,%" : std::string(1, character);
  return "pushd \"" + escaped + "\" && " + command;  // cd accepts no share
}

void open_in_browser(const std::filesystem::path& file) {
  const std::wstring browser = to_wide(get_env("BROWSER"));
  const std::wstring path = std::filesystem::path(file).make_preferred().native();
  const std::wstring arguments = browser.empty() ? L"" : L'"' + path + L'"';
  ::ShellExecuteW(nullptr, L"open", (browser.empty() ? path : browser).c_str(), arguments.c_str(), nullptr,
                  SW_SHOWNORMAL);
}

// Windows calls a signal's handler on a new thread.
std::jthread start_thread_without_signals(std::function<void(std::stop_token)> run) {
  return std::jthread(std::move(run));
}

// Windows ends all other threads, and fixes the exit status, before it destroys the static objects of a DLL.
void install_exit_guard() {}
void abandon_thread(std::jthread thread) { thread.detach(); }

}  // namespace spile::platform
