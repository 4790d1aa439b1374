#pragma once

#include "platform/windows/win32.hpp"

namespace spile::platform::win32 {

/// Admits only the user and the system to a new file or directory.
SECURITY_ATTRIBUTES* get_private_attributes();

/// Gives `target` the access control list of `reference`, if that exists. Does not throw.
void copy_access_list(const std::filesystem::path& reference, HANDLE target);

}  // namespace spile::platform::win32
