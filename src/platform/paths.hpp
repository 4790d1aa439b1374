#pragma once

// The system's directories, and its syntax of paths.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spile::platform {

/// Empty if it is unknown.
std::string get_home_directory();

/// The directories that may hold a directory `spile` of settings, the user's first.
std::vector<std::filesystem::path> list_config_directories();

/// The parent of Spile's default state directory. Empty if it is unknown.
std::filesystem::path get_state_home();

/// TMPDIR, or else the system's directory.
std::filesystem::path get_temporary_directory();

/// Whether `text` starts as C: does, on a system where that is a path.
bool has_drive_letter(std::string_view text);

/// `path` with / for each separator.
std::string normalize_separators(std::string path);

/// `path` with / for each separator, and with the home directory for a leading ~.
inline std::string expand_path(const std::string& path) {
  const std::string normalized = normalize_separators(path);
  return normalized.starts_with("~/") ? normalize_separators(get_home_directory()) + normalized.substr(1)
                                      : normalized;
}

}  // namespace spile::platform
