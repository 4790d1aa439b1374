#include "platform/paths.hpp"

#include <ranges>

#include "platform/process.hpp"

namespace spile::platform {
namespace {

namespace fs = std::filesystem;

std::string get_env_or(const std::string& name, const std::string& default_value) {
  return get_env(name).empty() ? default_value : get_env(name);
}

}  // namespace

std::string get_home_directory() { return get_env("HOME"); }

std::vector<fs::path> list_config_directories() {
  std::vector<fs::path> directories{get_env_or("XDG_CONFIG_HOME", get_home_directory() + "/.config")};
  const std::string shared = get_env_or("XDG_CONFIG_DIRS", "/etc/xdg:/etc");
  for (const auto directory : std::views::split(shared, ':'))
    directories.emplace_back(std::string_view(directory));
  return directories;
}

fs::path get_state_home() {
  const std::string home = get_home_directory();
  return get_env_or("XDG_STATE_HOME", home.empty() ? "" : home + "/.local/state");
}

fs::path get_temporary_directory() { return get_env_or("TMPDIR", "/tmp"); }

bool has_drive_letter(std::string_view /*text*/) { return false; }

std::string normalize_separators(std::string path) { return path; }

}  // namespace spile::platform
