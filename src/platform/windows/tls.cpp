#include "platform/tls.hpp"

namespace spile::platform {

SystemAuthorities find_system_authorities() { return {.has_native_store = true}; }

}  // namespace spile::platform
