#include "server/web/origin_guard.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "spile/text.hpp"

namespace spile::server {
namespace {

/// Without its port, and without the brackets of an IPv6 address.
std::string get_host_name(const std::string& host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

}  // namespace

OriginGuard::OriginGuard(const Endpoint& endpoint, const std::vector<std::string>& extra_hosts)
    : scheme_(endpoint.has_tls() ? "https://" : "http://"), address_(endpoint.address) {
  for (const std::string& host : extra_hosts) {
    if (host.contains('/'))
      throw UsageError({"--http-hosts cannot be " + host, "give host names, such as spile.example.com"});
    extra_hosts_.push_back(lower(host));
  }
  if (!endpoint.has_tls()) return;
  const std::unique_ptr<BIO, decltype(&BIO_free)> file(BIO_new_file(endpoint.certificate_path.c_str(), "r"),
                                                       BIO_free);
  certificate_.reset(PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr), X509_free);
}

bool OriginGuard::is_known_host(const std::string& name) const {
  if (name == "localhost" || name == "127.0.0.1" || name == "::1" || name == address_ ||
      std::ranges::contains(extra_hosts_, name, get_host_name))
    return true;
  return certificate_ && !name.empty() &&
         (X509_check_host(certificate_.get(), name.data(), name.size(), 0, nullptr) == 1 ||
          X509_check_ip_asc(certificate_.get(), name.c_str(), 0) == 1);
}

void OriginGuard::check_request(const HttpRequest& request) const {
  const std::string host = lower(request.host);
  if (!is_known_host(get_host_name(host))) {
    throw HttpError(HttpError::Status::Forbidden, {"the Host header does not name this server",
                                                   "use its own address, or add the name to --http-hosts"});
  }
  const std::string origin = lower(request.origin);
  // A reverse proxy ends TLS, and may replace Host.
  const auto is_proxy = [&](const std::string& name) { return origin == "https://" + name; };
  if (!origin.empty() && origin != scheme_ + host && std::ranges::none_of(extra_hosts_, is_proxy)) {
    throw HttpError(HttpError::Status::Forbidden, {"the request comes from another web site",
                                                   "for a reverse proxy, add its name to --http-hosts"});
  }
}

}  // namespace spile::server
