#pragma once

#include <optional>

#include "rfc/settings/keys.hpp"

namespace spile::rfc::settings {

/// Parses an rfc://, https:// or http:// URL, or host:sysnr:client[:lang]. Returns nullopt if `text` can only
/// be a connection name. Throws UsageError, which never quotes `text`.
std::optional<Entry> parse_address(std::string_view text, std::string origin);

/// Splits HOST:PORT, where HOST may be a SAProuter string. Removes the brackets of an IPv6 address.
std::pair<std::string, std::string> split_port(std::string_view text);

/// Formats the address of `entry` as a URL without secrets.
std::string describe_connection(const Entry& entry);

}  // namespace spile::rfc::settings
