#include "sql/spill_directory.hpp"

#include "platform/file.hpp"
#include "platform/paths.hpp"
#include "spile/error.hpp"

namespace spile::sql {

SpillDirectory::SpillDirectory(std::string parent) {
  if (parent.empty()) parent = platform::get_temporary_directory().string();
  try {
    path = platform::create_temporary_directory(parent, "spile-").string();
  } catch (const std::system_error& error) {
    throw UsageError({.problem = "cannot create a directory in " + parent + ": " + error.code().message(),
                      .remedy = "name another with --spill-folder"});
  }
}

SpillDirectory::~SpillDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

}  // namespace spile::sql
