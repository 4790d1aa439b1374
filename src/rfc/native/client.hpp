#pragma once

#include <vector>

#include "rfc/connection_params.hpp"
#include "rfc/native/request.hpp"
#include "rfc/native/route.hpp"
#include "spile/error.hpp"

namespace spile::rfc::snc {
struct Settings;
}  // namespace spile::rfc::snc

namespace spile::rfc::native {

/// The ports of instance 00.
inline constexpr int first_dispatcher_port = 3200, first_gateway_port = 3300, first_snc_gateway_port = 4800;

/// The address of an application server, with its route.
struct Address {
  std::vector<Hop> routers;
  Hop server;           ///< the gateway; or the message server, if there is a group
  std::string group;    ///< the logon group
  std::string partner;  ///< the application server as its gateway knows it; by default the gateway's host
  int instance = 0;
  Profile profile = Profile::Sdk;
  std::shared_ptr<const snc::Settings> snc;  ///< null for a connection without SNC
};

/// The system is not Unicode and little-endian. No password has been sent.
class UnsupportedCodePageError : public ConnectionError {
 public:
  explicit UnsupportedCodePageError(const Message& message) : ConnectionError(Cause::Unsupported, message) {}
};

/// `connection_index` distributes connections round-robin over the servers of a logon group.
std::unique_ptr<Connection> connect(const ConnectionParams& params, Address address,
                                    std::size_t connection_index, const std::stop_token& stop);

}  // namespace spile::rfc::native
