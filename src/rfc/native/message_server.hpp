#pragma once

#include <vector>

#include "rfc/connection_params.hpp"
#include "rfc/native/route.hpp"

namespace spile::rfc::native {

struct ApplicationServer {
  std::string name;  ///< of the group that it serves
  std::string host;
  int dispatcher_port = 0;  ///< its gateway listens 100 higher
  std::string address;      ///< if not empty, to connect to in place of `host`
};

/// Parses a PickServer, Dump or ListServers response. Returns an empty list if it reports an error.
std::vector<ApplicationServer> parse_servers(Bytes answer);

/// Queries the message server for a member of `group`. If it returns several, `connection_index` selects one.
ApplicationServer pick_server(const ConnectionParams& params, std::span<const Hop> routers,
                              const Hop& message_server, const std::string& group,
                              std::size_t connection_index, const std::stop_token& stop);

}  // namespace spile::rfc::native
