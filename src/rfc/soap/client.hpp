#pragma once

#include "rfc/soap/endpoint.hpp"

namespace spile::rfc::soap {

/// Connections to /sap/bc/soap/rfc. They share one session in SAP, which ends when they and the opener are
/// gone. Throws UsageError.
ConnectionFactory make_connection_factory(Endpoint endpoint);

}  // namespace spile::rfc::soap
