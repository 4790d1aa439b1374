#include "platform/socket_options.hpp"

#include <fcntl.h>
#include <sys/socket.h>

namespace spile::platform {

void disable_inheritance(std::uintptr_t socket) { ::fcntl(static_cast<int>(socket), F_SETFD, FD_CLOEXEC); }

void set_listener_options(std::uintptr_t socket) {
  const int enabled = 1;
  ::setsockopt(static_cast<int>(socket), SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled);
}

void shut_down_socket(std::uintptr_t socket) { ::shutdown(static_cast<int>(socket), SHUT_RDWR); }

}  // namespace spile::platform
