#pragma once

#include "rfc/native/request.hpp"
#include "rfc/web_endpoint.hpp"

namespace spile::rfc::websocket {

/// WebSocket RFC connections to `endpoint`, whose URL is ws:// or wss:// with host and port. Throws
/// UsageError.
ConnectionFactory make_connection_factory(Endpoint endpoint, native::Profile profile);

}  // namespace spile::rfc::websocket
