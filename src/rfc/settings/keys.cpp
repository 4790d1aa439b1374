#include "rfc/settings/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "common/text.hpp"
#include "rfc/failure.hpp"

namespace spile::rfc::settings {
namespace {

using enum Key::Use;

constexpr Key table[] = {
    {"client", Logon, false, "sap_client"},
    {"user", Logon},
    {"lang", Logon, false, "language"},

    {"passwd", Password, true, "password"},
    {"passwd_env", Password, false, "password_env"},
    {"passwd_file", Password, false, "password_file"},
    {"passwd_command", Password, false, "password_command"},

    {"ashost", Address},
    {"sysnr", Address},
    {"gwhost", Address},
    {"gwserv", Address},
    {"mshost", Address},
    {"msserv", Address},
    {"group", Address},
    {"r3name", Address, false, "sysid"},
    {"saprouter", Address},
    {"no_compression", Address},

    {"peak_limit", Pool},
    {"pool_capacity", Pool},
    {"expiration_time", Pool},
    {"expiration_check_period", Pool},
    {"max_get_client_time", Pool},
    {"pool_check_connection", Pool},

    {"transport", Spile},
    {"saprouter_passwd", Spile, true, "saprouter_password"},
    {"partner_host", Spile},
    {"url", Spile},
    {"allow_http", Spile},
    {"ca_file", Spile},
    {"cert_file", Spile},
    {"key_file", Spile},
    {"key_passwd", Spile, true, "key_password"},
    {"proxy", Spile},
    {"sdk_home", Spile},

    {"snc_mode"},
    {"snc_lib"},
    {"snc_myname"},
    {"snc_partnername"},
    {"snc_qop"},
    {"snc_sso"},
    {"mysapsso2", Sdk, true},
    {"x509cert", Sdk, true},
    {"getsso2"},
    {"userid"},
    {"snc_partner_names"},
    {"alias_user"},
    {"wshost"},
    {"wsport"},
    {"use_tls"},
    {"tls_client_pse"},
    {"tls_client_certificate_logon"},
    {"tls_trust_all"},
    {"proxy_host"},
    {"proxy_port"},
    {"proxy_user"},
    {"proxy_passwd", Sdk, true, "proxy_password"},
    {"codepage"},
    {"pcs"},
    {"on_cce"},
    {"cfit"},
    {"delta"},
    {"lcheck"},
    {"trace"},
    {"rfc_trace"},
    {"type"},
    {"use_sapgui"},
    {"use_symbolic_names"},
    {"serialization_format"},
    {"compression_type"},
    {"dest"},
    {"program_id", Sdk, false, "tpname"},
};

std::string normalize_key(std::string_view name) {
  std::string plain = lower(trim(name));
  std::ranges::replace(plain, '-', '_');
  for (const std::string_view prefix : {"jco.client.", "jco.destination."}) {
    if (plain.starts_with(prefix)) plain.erase(0, prefix.size());
  }
  return plain;
}

bool is_password_key(std::string_view name) {
  const Key* key = find_key(name);
  return key != nullptr && key->use == Password;
}

bool is_system_key(std::string_view name) {
  return name == "ashost" || name == "mshost" || name == "wshost" || name == "url";
}

}  // namespace

std::span<const Key> get_keys() { return table; }

const Key* find_key(std::string_view name) {
  const std::string plain = normalize_key(name);
  const auto* found =
      std::ranges::find_if(table, [&](const Key& key) { return key.name == plain || key.alias == plain; });
  return plain.empty() || found == std::end(table) ? nullptr : found;
}

std::string suggest_key(std::string_view name) {
  std::vector<std::string> names;
  for (const Key& key : table) names.emplace_back(key.name);
  return suggest_names(normalize_key(name), names);
}

bool is_secret(std::string_view name, std::string_view value) {
  if (value.empty()) return false;
  const Key* key = find_key(name);
  if (key == nullptr) return normalize_key(name).contains("pass") || normalize_key(name).contains("pwd");
  if (key->name == "proxy") return value.contains('@') && value.substr(0, value.rfind('@')).contains(':');
  const std::string route = key->use == Address ? upper(value) : "";
  return key->secret || route.contains("/W/") || route.contains("/P/");
}

void Entry::set(std::string_view name, std::string_view value) {
  const Key* key = find_key(name);
  const auto [at, added] =
      properties.emplace(key != nullptr ? std::string(key->name) : normalize_key(name), value);
  if (!added && at->second != value) {
    throw_usage_error(fmt::format("gives {} two different values", sanitize_message(at->first)),
                      "keep one of them");
  }
  if (at->first == "snc_lib") has_third_party_snc_lib = is_third_party;
}

std::string Entry::get(std::string_view key) const {
  const auto found = properties.find(key);
  return found == properties.end() ? "" : found->second;
}

bool Entry::flag(std::string_view key) const {
  const std::string word = lower(get(key));
  if (word.empty() || word == "0" || word == "false" || word == "no" || word == "off") return false;
  if (word == "1" || word == "true" || word == "yes" || word == "on" || word == "x") return true;
  throw_usage_error(fmt::format("sets {} to '{}'", key, sanitize_message(word)), "give 1 or 0");
}

void Entry::inherit(const Entry& other) {
  const auto has_any = [&](auto kind) {
    return std::ranges::any_of(properties,
                               [&](const auto& own) { return kind(own.first) && !own.second.empty(); });
  };
  const bool has_password = has_any(is_password_key), has_system = has_any(is_system_key);
  for (const auto& [key, value] : other.properties) {
    if (is_password_key(key)) {
      if (!has_password) properties[key] = value;
    } else if (!(has_system && is_system_key(key)) && !(has("url") && key.starts_with("snc_"))) {
      const bool is_added = properties.emplace(key, value).second;
      if (is_added && key == "snc_lib") has_third_party_snc_lib = other.has_third_party_snc_lib;
    }
  }
  is_third_party = is_third_party || other.is_third_party;
  if (!load_error) load_error = other.load_error;
  defaults = defaults.over(other.defaults);
  for (const auto& [table_name, options] : other.table_defaults) {
    table_defaults[table_name] = table_defaults[table_name].over(options);
  }
}

void Entry::throw_usage_error(std::string_view problem, std::string remedy) const {
  throw UsageError({fmt::format("the connection {}{}{} {}", sanitize_message(name), name.empty() ? "" : " ",
                                "in " + origin, problem),
                    std::move(remedy)});
}

}  // namespace spile::rfc::settings
