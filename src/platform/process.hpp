#pragma once

// The environment, signals and child processes of this process.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace spile::platform {

/// The environment variable `name`, or nullopt if it is not set.
std::optional<std::string> find_env(const std::string& name);

/// The environment variable `name`; empty if it is not set.
inline std::string get_env(const std::string& name) { return find_env(name).value_or(""); }

/// All environment variables, as NAME=VALUE.
std::vector<std::string> list_env();

/// Sets up the signals, the allocator and the console of a command. Returns the arguments of main() in UTF-8.
std::vector<std::string> initialize_program(int count, char** arguments);

std::int64_t get_process_id();

/// Returns the allocator's free memory to the system.
void release_free_memory();

/// The peak resident memory of this program. getrusage() would include the parent's, which survives exec.
std::int64_t get_peak_memory_bytes();

struct CommandResult {
  int exit_status = 0;  ///< 128 + N after signal N
  std::string output;
};

/// Runs `command` in a shell, and captures up to `max_bytes` of its stdout. Throws std::system_error.
CommandResult run_shell_command(const std::string& command, std::size_t max_bytes);

/// The shell command that runs `command` in `directory`.
std::string make_command_in_directory(const std::filesystem::path& directory, const std::string& command);

/// Opens `file` with the program in BROWSER, or else with the user's default. Ignores failures.
void open_in_browser(const std::filesystem::path& file);

/// Starts a thread that receives no signal. Threads that it starts inherit this.
std::jthread start_thread_without_signals(std::function<void(std::stop_token)> run);

/// Keeps the status given to exit() if a library aborts in the destructor of a static object. Call it after
/// that object's construction, since exit handlers run in reverse order. Further calls do nothing.
void install_exit_guard();

}  // namespace spile::platform
