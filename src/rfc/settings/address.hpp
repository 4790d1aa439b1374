#pragma once

#include "rfc/native/client.hpp"
#include "rfc/settings/keys.hpp"

namespace spile::rfc::settings {

/// Returns the route and address of the gateway or message server in `entry`. Throws UsageError.
native::Address make_native_address(const Entry& entry);

inline native::Profile get_profile(const Entry& entry) {
  return entry.flag("no_compression") ? native::Profile::Plain : native::Profile::Sdk;
}

/// Parses a port number, sapgwNN, sapgwNNs, sapdpNN, or a name in the local services database.
std::optional<int> parse_port(const std::string& service);

}  // namespace spile::rfc::settings
