#pragma once

#include <string>
#include <vector>

#include "rfc/native/bytes.hpp"

namespace spile::rfc::native {

/// One host and port of a route.
struct Hop {
  std::string host;
  std::string service;   ///< a port number, or a service name that only a router can resolve
  std::string password;  ///< of a router

  std::string name() const;  ///< host:service
};

/// The routers in /H/host/S/port/W/password/H/..., with or without a last, empty /H/.
/// Throws UsageError, which does not quote the text.
std::vector<Hop> parse_route(std::string_view text);

/// A route's text without its passwords.
std::string format_route(std::span<const Hop> routers);

/// Appends the request, without NI length, that asks hops[0] to connect through the remaining hops.
void write_route(Buffer& out, std::span<const Hop> hops);

/// Throws ConnectionError unless `response` confirms the route.
void check_route_response(Bytes response, std::span<const Hop> hops);

}  // namespace spile::rfc::native
