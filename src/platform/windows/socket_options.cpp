#include "platform/socket_options.hpp"

#include <winsock2.h>

namespace spile::platform {

void disable_inheritance(std::uintptr_t socket) {
  ::SetHandleInformation(reinterpret_cast<HANDLE>(socket), HANDLE_FLAG_INHERIT, 0);
}

void set_listener_options(std::uintptr_t socket) {
  const BOOL enabled = TRUE;
  ::setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&enabled),
               sizeof enabled);
}

void shut_down_socket(std::uintptr_t socket) {
  ::shutdown(socket, SD_BOTH);
  ::CancelIoEx(reinterpret_cast<HANDLE>(socket), nullptr);
}

}  // namespace spile::platform
