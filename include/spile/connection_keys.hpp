#pragma once

#include "spile/spile.hpp"

namespace spile {

/// Pairs such as {"ashost", "sap.example.com"}, with the names of SAP's RFC libraries. Unlike the options
/// `sap` and `property`, which may come from a command line, they may hold secrets.
using ConnectionKeys = std::vector<std::pair<std::string, std::string>>;

/// Whether docs/connecting.md lists the key `name`, in any letter case.
bool is_connection_key(std::string_view name);

/// Like connect(). If `keys` name a host, they define the system as a URL does, and SPILE_SAP is ignored.
/// Otherwise they override the keys of the system that `options` name.
System connect_with_keys(const ConnectionKeys& keys, const Options& options = {},
                         std::string_view password = {}, ConnectObserver observer = {});

}  // namespace spile
