#pragma once

#include "common/http.hpp"
#include "common/url.hpp"
#include "rfc/connection_params.hpp"

/// SAP's web server, as both SOAP and WebSocket RFC reach it.
namespace spile::rfc {

/// The URL, proxy and TLS settings of a web server.
struct Endpoint {
  std::string url;  ///< scheme, host and port, and the service's path if it is not the usual one
  bool allow_http = false;
  HttpSettings http;

  bool uses_tls() const { return url.starts_with("https:") || url.starts_with("wss:"); }
  /// `protocol` is the name of what runs over this endpoint.
  Protection describe_protection(const std::string& protocol) const {
    return {uses_tls(), protocol + (uses_tls() ? " over TLS, with a verified certificate" : " without TLS")};
  }
};

/// Throws UsageError for an invalid URL, a missing file, or a password that would be sent in cleartext.
void check_endpoint(const Endpoint& endpoint);

/// The result always has a port. Throws UsageError.
Url parse_endpoint_url(const Endpoint& endpoint);

/// scheme://host:port, of a result of parse_endpoint_url().
std::string format_origin(const Url& url);

/// `settings` with the user, password and connect timeout of `params`.
HttpSettings add_logon(HttpSettings settings, const ConnectionParams& params);

/// Throws ConnectionError with `problem` and the remedy for `failure`.
[[noreturn]] void throw_transfer_error(HttpFailure failure, const std::string& problem);

/// Throws ConnectionError with `problem` and the remedy for an unexpected HTTP `status` from the path
/// `service`.
[[noreturn]] void throw_status_error(long status, std::string_view service, const std::string& problem);

}  // namespace spile::rfc
