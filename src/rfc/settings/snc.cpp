#include "rfc/settings/snc.hpp"

#include <fmt/format.h>

#include "platform/module.hpp"
#include "platform/process.hpp"
#include "rfc/failure.hpp"

namespace spile::rfc::settings {
namespace {

constexpr std::size_t max_name_bytes = 1024;

snc::Level parse_level(const Entry& entry) {
  const std::string text = entry.get("snc_qop");
  if (text == "1") return snc::Level::Authentication;
  if (text == "2") return snc::Level::Integrity;
  if (text.empty() || text == "3" || text == "8" || text == "9") return snc::Level::Privacy;
  entry.throw_usage_error(
      fmt::format("sets snc_qop to '{}'", sanitize_message(text)),
      "give 3 for encryption (also 8 or 9), 2 for integrity, or 1 for authentication only");
}

platform::GssName parse_name(const Entry& entry, std::string_view key) {
  if (entry.get(key).size() > max_name_bytes)
    entry.throw_usage_error(fmt::format("has more than {} bytes in {}", max_name_bytes, key));
  return snc::parse_name(entry.get(key));
}

std::string find_library(const Entry& entry) {
  std::string default_path = platform::get_env("SNC_LIB_64");
  if (default_path.empty()) default_path = platform::get_env("SNC_LIB");
  std::string path = entry.has("snc_lib") ? entry.get("snc_lib") : default_path;
  if (path.empty()) {
    entry.throw_usage_error("asks for SNC, but names no library",
                            fmt::format("set snc_lib or SNC_LIB to SAP's {}, or to {}",
                                        platform::sap_gss_library_name, platform::kerberos_library_name));
  }
  // Loading a library runs its code, which a stray file in the working directory must not cause.
  if (entry.has_third_party_snc_lib && path != default_path && !platform::is_installed_library(path)) {
    entry.throw_usage_error(
        fmt::format("names the SNC library {}, which is outside the system's directories",
                    sanitize_message(path)),
        "if you trust it, set SNC_LIB to the same path, or set snc_lib in Spile's connections.toml");
  }
  return path;
}

}  // namespace

snc::Settings make_snc_settings(const Entry& entry) {
  platform::GssName partner_name = parse_name(entry, "snc_partnername");
  if (partner_name.text.empty()) {
    entry.throw_usage_error(
        "asks for SNC, but names no partner",
        "set snc_partnername to SAP's parameter snc/identity/as, such as p:CN=PRD, O=Example");
  }
  const snc::Level level = parse_level(entry);
  return {snc::load_provider(find_library(entry)), parse_name(entry, "snc_myname"), std::move(partner_name),
          level, uses_single_sign_on(entry)};
}

}  // namespace spile::rfc::settings
