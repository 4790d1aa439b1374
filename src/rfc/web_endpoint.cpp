#include "rfc/web_endpoint.hpp"

#include <fmt/format.h>

#include <fstream>

#include "common/text.hpp"
#include "rfc/failure.hpp"

namespace spile::rfc {

using Cause = ConnectionError::Cause;

Url parse_endpoint_url(const Endpoint& endpoint) {
  Url url = parse_url(endpoint.url).value_or(Url());
  if (url.port.value_or("").empty()) url.port = endpoint.uses_tls() ? "443" : "80";
  if (url.host.empty() || url.host.find_first_of(" \t\r\n#\\\"',") != std::string::npos ||
      !all_digits(*url.port) || parse_integer(*url.port).value_or(65536) > 65535) {
    throw UsageError({"the connection's URL has no valid host and port",
                      "write https:// or wss://, then USER@HOST:PORT?client=100"});
  }
  return url;
}

HttpSettings add_logon(HttpSettings settings, const ConnectionParams& params) {
  settings.user = params.user;
  settings.password = params.password;
  settings.connect_timeout = params.connect_timeout;
  return settings;
}

void throw_transfer_error(HttpFailure failure, const std::string& problem) {
  switch (failure) {
    case HttpFailure::ConnectTimeout:
      throw ConnectionError(
          Cause::Timeout,
          {problem, "check the address and any firewall or proxy on the way, or raise --connect-timeout"});
    case HttpFailure::ServerCertificate:
      throw ConnectionError(Cause::Unsupported, {problem,
                                                 "use the host name that the certificate has, and set "
                                                 "ca_file to the PEM file of the authority that signed it"});
    case HttpFailure::ClientCertificate:
      throw ConnectionError(Cause::Unsupported, {problem, "check cert_file, key_file and key_passwd"});
    case HttpFailure::NotHttp:
      throw ConnectionError(Cause::Protocol,
                            {problem, "check that this is SAP's web port, which transaction SMICM lists"});
    default:
      // TLS 1.3 rejects a client certificate only after the handshake, and only the error text shows it.
      if (problem.contains("alert"))
        throw ConnectionError(
            Cause::Unsupported,
            {problem, "if the server asks for a client certificate, set cert_file and key_file"});
      throw ConnectionError(
          Cause::Lost,
          {problem, "check the host, the port, whether that takes http or https, and any proxy"});
  }
}

void check_endpoint(const Endpoint& endpoint) {
  const Url url = parse_endpoint_url(endpoint);
  const bool is_local = is_loopback_host(url.host) && endpoint.http.proxy.empty();
  if (!endpoint.uses_tls() && !is_local && !endpoint.allow_http) {
    throw UsageError(
        {fmt::format("{} would carry the password and the data unencrypted", sanitize_message(endpoint.url)),
         "use https:// or wss://, or accept that with allow_http=1"});
  }
  for (const std::string& file : {endpoint.http.ca_file, endpoint.http.cert_file, endpoint.http.key_file}) {
    if (!file.empty() && !std::ifstream(std::filesystem::path(file)))
      throw UsageError({"cannot read " + file, "check ca_file, cert_file and key_file"});
  }
}

std::string format_origin(const Url& url) {
  return fmt::format("{}://{}:{}", url.scheme, url.host, url.port.value_or(""));
}

void throw_status_error(long status, std::string_view service, const std::string& problem) {
  const auto make_error = [&](Cause cause, std::string remedy) {
    return ConnectionError(cause, {problem, std::move(remedy)});
  };
  if (status == 407)
    throw make_error(Cause::Unsupported, "the proxy denied access; check its user and password");
  if (status == 403 || status == 404)
    throw make_error(Cause::Unsupported,
                     fmt::format("ask for the service {} to be activated in transaction SICF", service));
  if (status / 100 == 3)
    throw make_error(Cause::Unsupported, "Spile follows no redirect; give the address of the service itself");
  if (status == 429 || status == 503) throw make_error(Cause::Busy, "try later, or with fewer --connections");
  if (status == 408 || status == 504 || lower(problem).contains("timed out"))
    throw make_error(Cause::Timeout, "ask for fewer rows at a time");
  if (status >= 500) throw make_error(Cause::Lost, "transactions ST22 and SMICM in SAP may have the details");
  throw make_error(Cause::Protocol, "check that this is SAP's web port, and whether it uses TLS");
}

}  // namespace spile::rfc
