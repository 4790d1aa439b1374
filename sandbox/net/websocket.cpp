// WebSocket RFC: each request and each reply is one message.

#include "sandbox/net/http.hpp"
#include "sandbox/net/rfc_session.hpp"
#include "sandbox/net/servers.hpp"

namespace spile::sandbox {

void serve_websocket_rfc(System& system, Socket& socket, const WebSocketPeer& peer,
                         bool has_client_certificate) {
  RfcSession session(system, {.address = socket.get_local_address(), .is_websocket = true});
  if (has_client_certificate) session.set_authenticated_user(system.settings.user);
  // Any data during a call is taken for a close frame.
  const auto wait = [&](std::chrono::nanoseconds time) {
    if (socket.wait_until_readable(time)) throw Cancelled();
  };
  try {
    for (std::string message;;) {
      peer.receive(message);
      const auto [reply, mode] = session.serve(rfc::native::as_bytes(message), wait);
      peer.send(mode == ReplyMode::Truncate ? reply.first(reply.size() / 2) : reply);
      if (mode == ReplyMode::Truncate) return;
      if (mode == ReplyMode::CloseAfterReply) return peer.close("");
    }
  } catch (const ConnectionError& error) {
    peer.close(error.problem());
  }
}

}  // namespace spile::sandbox
