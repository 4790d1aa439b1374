#include "server/endpoint.hpp"

#include <fmt/format.h>
#include <openssl/ssl.h>

#include <memory>

#include "platform/socket.hpp"
#include "spile/error.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

void check_identity(const std::string& certificate_path, const std::string& key_path) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate_path.c_str()) != 1)
    throw UsageError(
        {"cannot read a certificate from " + certificate_path, "give --tls-certificate a PEM file"});
  if (SSL_CTX_use_PrivateKey_file(context.get(), key_path.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1)
    throw UsageError({"cannot read the certificate's private key from " + key_path,
                      "give --tls-key a PEM file without a passphrase"});
}

}  // namespace

Endpoint::Endpoint(const Options& options)
    : address(lower(trim(options.text("listen")))),
      certificate_path(options.text("tls-certificate")),
      key_path(options.text(options.has("tls-key") ? "tls-key" : "tls-certificate")) {
  if (address == "localhost") address = "127.0.0.1";
  if (const auto classified = platform::classify_loopback(address)) {
    is_loopback = *classified;
  } else {
    throw UsageError(
        {"--listen cannot be '" + address + "'", "give an IP address without a port, or 0.0.0.0 for all"});
  }
  if (has_tls()) {
    check_identity(certificate_path, key_path);
  } else if (!is_loopback || !key_path.empty()) {
    throw UsageError(
        {is_loopback ? "--tls-key has no certificate" : "an address other than loopback needs TLS",
         "give --tls-certificate and --tls-key"});
  }
}

std::string Endpoint::format_url(std::string_view scheme, int port) const {
  return fmt::format("{}://{}:{}", scheme, address.contains(':') ? "[" + address + "]" : address, port);
}

void Endpoint::throw_cannot_listen(std::string_view option, int port) const {
  throw UsageError({fmt::format("cannot listen on port {} of {}", port, address),
                    fmt::format("stop what uses it, or give another --{}", option)});
}

}  // namespace spile::server
