#include "platform/process.hpp"

#include <malloc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <memory>
#include <mutex>
#include <system_error>

namespace spile::platform {
namespace {

volatile std::sig_atomic_t exit_status = 0;

void handle_exit(int status, void* /*unused*/) {
  exit_status = status;
  std::fflush(nullptr);
  std::set_terminate([] { std::_Exit(exit_status); });
  // The library may use another copy of the C++ runtime, with its own terminate handler.
  std::signal(SIGABRT, [](int) { std::_Exit(exit_status); });
}

}  // namespace

std::optional<std::string> find_env(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<std::string> list_env() {
  std::vector<std::string> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::vector<std::string> initialize_program(int count, char** arguments) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Page buffers are allocated and freed constantly; returning the memory to the OS each time costs more than
  // decoding.
  ::mallopt(M_MMAP_THRESHOLD, 4 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 32 << 20);
  return {arguments, arguments + count};
}

std::int64_t get_process_id() { return ::getpid(); }

void release_free_memory() { ::malloc_trim(0); }

std::int64_t get_peak_memory_bytes() {
  std::ifstream status("/proc/self/status");
  std::int64_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kilobytes) break;
  }
  return kilobytes * 1024;
}

CommandResult run_shell_command(const std::string& command, std::size_t max_bytes) {
  std::string output(max_bytes, '\0');
  // NOLINTNEXTLINE(bugprone-command-processor): running the user's command is the purpose
  std::FILE* pipe = ::popen(command.c_str(), "re");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category());
  output.resize(std::fread(output.data(), 1, output.size(), pipe));
  const int status = ::pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(output)};
}

std::string make_command_in_directory(const std::filesystem::path& directory, const std::string& command) {
  std::string quoted;
  for (const char character : directory.native())
    quoted += character == '\'' ? R"('\'')" : std::string(1, character);
  return "cd '" + quoted + "' || exit; " + command;
}

void open_in_browser(const std::filesystem::path& file) {
  // In a session of its own, so that Ctrl-C does not close the browser.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::array<std::string, 4> arguments{"sh", "-c",
                                       R"(${BROWSER:-xdg-open} "$0" </dev/null >/dev/null 2>&1 &)", file};
  std::array<char*, 5> pointers{arguments[0].data(), arguments[1].data(), arguments[2].data(),
                                arguments[3].data()};
  if (pid_t shell = 0; posix_spawn(&shell, "/bin/sh", nullptr, &attributes, pointers.data(), environ) == 0)
    waitpid(shell, nullptr, 0);
  posix_spawnattr_destroy(&attributes);
}

std::jthread start_thread_without_signals(std::function<void(std::stop_token)> run) {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restore_guard(&previous);
  return std::jthread(std::move(run));
}

void install_exit_guard() {
  static std::once_flag once;
  std::call_once(once, [] { ::on_exit(handle_exit, nullptr); });
}

}  // namespace spile::platform
