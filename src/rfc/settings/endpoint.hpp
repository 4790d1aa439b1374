#pragma once

#include "rfc/settings/keys.hpp"
#include "rfc/web_endpoint.hpp"

namespace spile::rfc::settings {

/// `url` with the proxy and TLS keys of `entry`.
Endpoint make_endpoint(const Entry& entry, std::string url);

/// The endpoint that wshost names. Throws UsageError.
Endpoint make_websocket_endpoint(const Entry& entry);

/// For WebSocket RFC.
inline bool uses_tls(const Entry& entry) { return !entry.has("use_tls") || entry.flag("use_tls"); }

}  // namespace spile::rfc::settings
