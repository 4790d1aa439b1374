#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spile {

/// scheme://user:password@host:port/path?key=value.
struct Url {
  struct Parameter {
    std::string key;
    std::optional<std::string> value;  ///< nullopt without a '='
  };

  std::string scheme;                   ///< in lower case
  std::string user;                     ///< decoded
  std::optional<std::string> password;  ///< decoded
  bool has_userinfo = false;
  std::string host;                 ///< as written, with the brackets of an IPv6 address
  std::optional<std::string> port;  ///< as written; it may be a service name
  std::string path;                 ///< as written, with its leading slash
  std::string query;                ///< as written, without the '?'

  /// The decoded parts of `query`.
  std::vector<Parameter> list_parameters() const;
};

/// Which part of a URL may contain the other's delimiter without percent-encoding.
enum class UrlLeniency { AtSignInPath, SlashInUserinfo };

/// Splits `text` and validates no part. Returns nullopt if it has no "://". libcurl's parser would reject
/// service names, SAProuter strings, socket paths and host lists, and cut object names at a '#'.
std::optional<Url> parse_url(std::string_view text, UrlLeniency leniency = UrlLeniency::AtSignInPath);

/// Splits HOST:PORT, where an IPv6 address is in brackets and the port may be missing. In a comma-separated
/// list, only the last port is split off.
std::pair<std::string, std::optional<std::string>> split_host_port(std::string_view text);

/// `host` without the brackets of an IPv6 address.
std::string strip_brackets(std::string_view host);

bool is_loopback_host(std::string_view host);

/// Escapes all but letters, digits and "-._~".
std::string percent_encode(std::string_view text);

/// Leaves '+' unchanged, and also a '%' that starts no valid escape.
std::string percent_decode(std::string_view text);

}  // namespace spile
