#pragma once

#include "platform/gss.hpp"

namespace spile::rfc::snc {

/// A GSS-API library, and how SNC names its mechanism.
struct Provider {
  platform::GssLibrary library;
  std::uint16_t mechanism_id = 0;
  std::string_view name;
  std::string_view adapter;  ///< sent with each handshake frame
};

/// Throws UsageError.
Provider load_provider(const std::string& path);

/// Parses p:NAME, p/MECHANISM:NAME, u:USER or s:SERVICE@HOST, or a name without a prefix.
platform::GssName parse_name(std::string_view text);

}  // namespace spile::rfc::snc
