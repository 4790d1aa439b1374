#pragma once

#include <memory>

#include "sandbox/net/socket.hpp"
#include "sandbox/system.hpp"

namespace spile::sandbox {

// Each of these serves one connection until it ends.

struct SncService;
/// The port requires SNC unless `snc` is null.
void serve_gateway(System& system, int server, const SncService* snc, Socket& socket);

/// `next_server` is the round-robin counter that selects the application server.
void serve_message_server(const Addresses& addresses, std::atomic<unsigned>& next_server, Socket& socket);

struct WebSocketPeer;
/// With `has_client_certificate`, the logon needs no password.
void serve_websocket_rfc(System& system, Socket& socket, const WebSocketPeer& peer,
                         bool has_client_certificate);

/// Routes only to the sandbox's own ports.
void serve_router(System& system, const Addresses& addresses, Socket& socket);

/// Returns a handler for SOAP and WebSocket RFC. If `tls_addresses` is not null, it uses TLS and stores its
/// certificates there.
Listener::Handler make_web_handler(System& system, Addresses* tls_addresses);

/// A router's or gateway's text for an error.
std::string format_error_text(std::string_view message, int code, std::string_view component);

}  // namespace spile::sandbox
