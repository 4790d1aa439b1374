#pragma once

#include <map>
#include <string>
#include <vector>

#include "rfc/connection_params.hpp"

namespace spile::rfc::sdk {

struct Target {
  std::string home;                               ///< the SDK directory; may be empty
  std::string name;                               ///< for messages
  std::map<std::string, std::string> parameters;  ///< for the SDK, except those in ConnectionParams
  std::vector<std::string> secrets;               ///< redacted from the SDK's messages
  Protection protection;
};

/// Whether `home` is set, or the dynamic loader finds the SDK without it.
bool is_configured(const std::string& home);

/// Connections through SAP's own library, which is loaded now. Throws UsageError if it cannot be.
ConnectionFactory make_connection_factory(Target target);

}  // namespace spile::rfc::sdk
