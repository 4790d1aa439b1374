#pragma once

#include <chrono>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "config/copy_request.hpp"
#include "platform/file.hpp"

/// What Spile keeps on this machine between runs.
namespace spile::pipeline {

using Timestamp = std::chrono::sys_seconds;

/// The format version of all stored state.
inline constexpr int state_version = 1;

/// Creates and returns the subdirectory `kind` of the state directory, with mode 0700 since checkpoints
/// contain rows.
std::filesystem::path create_state_directory(const StateSettings& settings, std::string_view kind);

/// Its path, without creating it. Empty if there is no state directory.
std::filesystem::path find_state_directory(const StateSettings& settings, std::string_view kind);

/// 32 hexadecimal digits that differ if any of the texts does.
std::string compute_fingerprint(std::span<const std::string> texts);

/// Null for text that is not state of this version. Throws UsageError if a newer Spile wrote it.
nlohmann::json parse_state(std::string_view text, std::string_view origin);
std::string serialize_state(nlohmann::json state);
nlohmann::json read_state(const std::filesystem::path& path);
/// Writes atomically and durably.
void write_state(const std::filesystem::path& path, nlohmann::json state);

Timestamp now();

/// An exclusive file lock, released by the destructor or at process exit.
class FileLock {
 public:
  /// Creates the file if it is missing. Throws TargetError with `busy_message` if another run holds the lock.
  FileLock(const std::filesystem::path& path, const std::string& busy_message);

 private:
  platform::File file_;
};

}  // namespace spile::pipeline
