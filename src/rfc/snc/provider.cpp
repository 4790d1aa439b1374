#include "rfc/snc/provider.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "platform/module.hpp"
#include "rfc/failure.hpp"

namespace spile::rfc::snc {
namespace {

constexpr std::string_view sap_mechanism = "\x2b\x24\x03\x01\x25\x01";
constexpr std::string_view kerberos_mechanism = "\x2a\x86\x48\x86\xf7\x12\x01\x02\x02";

}  // namespace

Provider load_provider(const std::string& path) try {
  const platform::GssLibrary library(path);
  if (library.get_mechanism() == sap_mechanism)
    return {library, 3, "CommonCryptoLib", "Internal SNC-Adapter (Rev 1.1) to CommonCryptoLib"};
  if (library.get_mechanism() == kerberos_mechanism)
    return {library, 2, "Kerberos 5", "Internal SNC-Adapter (Rev 1.0) to Kerberos 5/GSS-API v2"};
  return {library, 1, "a generic GSS-API mechanism",
          "Internal SNC-Adapter (Rev 1.0) to Generic GSS-API v2 Mechanism"};
} catch (const std::runtime_error& error) {
  throw UsageError({fmt::format("the SNC library could not be loaded ({})", sanitize_message(error.what())),
                    fmt::format("name a 64-bit GSS-API library, such as SAP's {} or {}",
                                platform::sap_gss_library_name, platform::kerberos_library_name)});
}

platform::GssName parse_name(std::string_view text) {
  text = trim(text);
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"'))
    text = text.substr(1, text.size() - 2);
  const std::size_t colon = text.find(':');
  const std::string type = lower(text.substr(0, std::min(colon, text.find('/'))));
  if (colon == text.npos || (type != "p" && type != "u" && type != "s")) return {std::string(text)};
  return {std::string(trim(text.substr(colon + 1))), type == "s"};
}

}  // namespace spile::rfc::snc
