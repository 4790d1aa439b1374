#pragma once

// What differs between the sockets of the systems. `socket` is a native handle. None of these throws.

#include <cstdint>

namespace spile::platform {

/// Keeps `socket` from child processes.
void disable_inheritance(std::uintptr_t socket);

/// Lets a listening socket take a port in TIME_WAIT, but never share one with another program.
void set_listener_options(std::uintptr_t socket);

/// Ends the connection, and the calls that other threads are blocked in.
void shut_down_socket(std::uintptr_t socket);

}  // namespace spile::platform
