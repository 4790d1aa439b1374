#include "platform/tls.hpp"

#include <filesystem>

namespace spile::platform {

SystemAuthorities find_system_authorities() {
  std::error_code ignored;
  SystemAuthorities authorities;
  if (std::filesystem::is_directory("/etc/ssl/certs", ignored)) authorities.directory = "/etc/ssl/certs";
  // The bundled libcurl knows only one path, and not the authorities that a company has installed.
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat
                           "/etc/ssl/ca-bundle.pem",                             // SUSE
                           "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}) {
    if (authorities.file.empty() && std::filesystem::is_regular_file(path, ignored)) authorities.file = path;
  }
  return authorities;
}

}  // namespace spile::platform
