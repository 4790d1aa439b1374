#include "sandbox/net/tls.hpp"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

struct Identity {
  std::shared_ptr<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
  std::shared_ptr<X509> certificate{X509_new(), X509_free};
};

void check(bool succeeded) {
  if (!succeeded) throw Error({.problem = "OpenSSL could not make the sandbox's certificates"});
}

/// Signs it with its own key if there is no `issuer`.
Identity issue_certificate(const std::string& name, const Identity* issuer,
                           std::vector<std::pair<int, std::string>> extensions) {
  Identity identity;
  check(identity.key && identity.certificate);
  if (issuer == nullptr) issuer = &identity;
  X509* certificate = identity.certificate.get();
  std::uint64_t serial = 0;
  RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial);
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -86'400);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 365L * 86'400);
  X509_set_pubkey(certificate, identity.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate.get()));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer->certificate.get(), certificate, nullptr, nullptr, 0);
  extensions.insert(extensions.end(),
                    {{NID_subject_key_identifier, "hash"}, {NID_authority_key_identifier, "keyid:always"}});
  for (const auto& [kind, value] : extensions) {
    const std::shared_ptr<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  check(X509_sign(certificate, issuer->key.get(), EVP_sha256()) > 0);
  return identity;
}

std::string to_pem(const std::function<int(BIO*)>& write) {
  const std::shared_ptr<BIO> memory(BIO_new(BIO_s_mem()), BIO_free);
  check(write(memory.get()) == 1);
  char* text = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &text));
  return {text, size};
}

}  // namespace

Tls::Tls(const Settings& settings, Addresses& addresses)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  const bool numeric =
      settings.host.contains(':') || settings.host.find_first_not_of("0123456789.") == std::string::npos;
  const Identity authority = issue_certificate(
      "Spile sandbox authority", nullptr,
      {{NID_basic_constraints, "critical,CA:TRUE"}, {NID_key_usage, "critical,keyCertSign"}});
  const Identity server =
      issue_certificate("sandbox", &authority,
                        {{NID_ext_key_usage, "serverAuth"},
                         {NID_subject_alt_name, "DNS:localhost,IP:127.0.0.1,IP:::1," +
                                                    std::string(numeric ? "IP:" : "DNS:") + settings.host}});
  check(context_ && SSL_CTX_use_cert_and_key(context_.get(), server.certificate.get(), server.key.get(),
                                             nullptr, 1) == 1);
  addresses.ca_certificate =
      to_pem([&](BIO* out) { return PEM_write_bio_X509(out, authority.certificate.get()); });
  if (!settings.client_certificates) return;

  const Identity client = issue_certificate(settings.user, &authority, {{NID_ext_key_usage, "clientAuth"}});
  addresses.client_certificate =
      to_pem([&](BIO* out) { return PEM_write_bio_X509(out, client.certificate.get()); });
  addresses.client_key = to_pem([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, client.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  X509_STORE_add_cert(SSL_CTX_get_cert_store(context_.get()), authority.certificate.get());
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_session_id_context(context_.get(), reinterpret_cast<const unsigned char*>("sandbox"), 7);
}

}  // namespace spile::sandbox
