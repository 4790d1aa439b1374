#include "platform/paths.hpp"

#include <algorithm>
#include <cctype>

#include "platform/process.hpp"

namespace spile::platform {

namespace fs = std::filesystem;

std::string get_home_directory() { return get_env("USERPROFILE"); }

// Not ProgramData: any user can create a file there, and a connection can run a command.
std::vector<fs::path> list_config_directories() { return {get_env("APPDATA")}; }

fs::path get_state_home() { return get_env("LOCALAPPDATA"); }

fs::path get_temporary_directory() {
  return get_env("TMPDIR").empty() ? fs::temp_directory_path() : fs::path(get_env("TMPDIR"));
}

bool has_drive_letter(std::string_view text) {
  return text.size() >= 2 && text[1] == ':' && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
}

std::string normalize_separators(std::string path) {
  // The system does not convert the separators behind this prefix. to_system_path() adds it again.
  if (path.starts_with(R"(\\?\UNC\)")) path.erase(2, 6);
  if (path.starts_with(R"(\\?\)")) path.erase(0, 4);
  std::ranges::replace(path, '\\', '/');
  return path;
}

}  // namespace spile::platform
