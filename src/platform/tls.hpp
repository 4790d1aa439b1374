#pragma once

#include <string>

namespace spile::platform {

/// Where the system keeps its certificate authorities. A path is empty if there is none.
struct SystemAuthorities {
  std::string file;
  std::string directory;  ///< a company's authority may be a file of its own, outside the bundle
  bool has_native_store = false;
};

SystemAuthorities find_system_authorities();

}  // namespace spile::platform
