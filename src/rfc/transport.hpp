#pragma once

#include "rfc/connection_params.hpp"
#include "rfc/settings/keys.hpp"

namespace spile::rfc {

/// Native is classic RFC, with or without SNC, or WebSocket RFC.
enum class Transport { Native, Soap, Sdk };

/// Selects the transport that supports every feature in `entry`; it never downgrades security. Throws
/// UsageError, also for an unsupported key.
Transport choose_transport(const settings::Entry& entry);

/// Whether a certificate, a ticket or SNC replaces the password.
bool is_passwordless_logon(const settings::Entry& entry, Transport transport);

/// Does no network I/O. Throws UsageError.
ConnectionFactory make_connection_factory(const settings::Entry& entry, Transport transport);

}  // namespace spile::rfc
