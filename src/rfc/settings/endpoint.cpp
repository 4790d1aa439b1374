#include "rfc/settings/endpoint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rfc/settings/snc.hpp"

namespace spile::rfc::settings {
namespace {

std::string format_authority(const Entry& entry, std::string_view host_key, std::string_view port_key) {
  const std::string host = strip_brackets(entry.get(host_key)), port = entry.get(port_key);
  const bool is_ipv6 = std::ranges::count(host, ':') > 1;
  if ((host + port).find_first_of("/?@ ") != std::string::npos || (!is_ipv6 && host.contains(':'))) {
    entry.throw_usage_error(fmt::format("has an invalid value in {} or {}", host_key, port_key),
                            "give only a host name or address, and a port number");
  }
  return (is_ipv6 ? "[" + host + "]" : host) + (port.empty() ? "" : ":" + port);
}

/// From the SDK's keys.
std::string make_proxy_url(const Entry& entry) {
  const std::string userinfo = entry.has("proxy_user") ? percent_encode(entry.get("proxy_user")) + ":" +
                                                             percent_encode(entry.get("proxy_passwd")) + "@"
                                                       : "";
  return "http://" + userinfo + format_authority(entry, "proxy_host", "proxy_port");
}

}  // namespace

Endpoint make_endpoint(const Entry& entry, std::string url) {
  return {.url = std::move(url),
          .allow_http = entry.flag("allow_http"),
          .http = {.proxy = entry.get("proxy"),
                   .ca_file = entry.get("ca_file"),
                   .cert_file = entry.get("cert_file"),
                   .key_file = entry.get("key_file"),
                   .key_password = entry.get("key_passwd")}};
}

Endpoint make_websocket_endpoint(const Entry& entry) {
  if (requires_snc(entry))
    entry.throw_usage_error("asks for both SNC and WebSocket RFC",
                            "set snc_mode=0, or use ashost in place of wshost");
  if (entry.has("saprouter"))
    entry.throw_usage_error("has a saprouter, which WebSocket RFC cannot pass",
                            "remove it, and set proxy if you need one");
  if (entry.flag("tls_client_certificate_logon") && !entry.has("cert_file"))
    entry.throw_usage_error("asks for a logon by client certificate, but has none",
                            "set cert_file and key_file");
  Endpoint endpoint = make_endpoint(
      entry, (uses_tls(entry) ? "wss://" : "ws://") + format_authority(entry, "wshost", "wsport"));
  if (!entry.has("proxy") && entry.has("proxy_host")) endpoint.http.proxy = make_proxy_url(entry);
  return endpoint;
}

}  // namespace spile::rfc::settings
