#include "rfc/transport.hpp"

#include <fmt/format.h>

#include <atomic>

#include "common/text.hpp"
#include "platform/process.hpp"
#include "rfc/sdk/client.hpp"
#include "rfc/settings/address.hpp"
#include "rfc/settings/endpoint.hpp"
#include "rfc/settings/snc.hpp"
#include "rfc/settings/url.hpp"
#include "rfc/soap/client.hpp"
#include "rfc/websocket/client.hpp"

namespace spile::rfc {
namespace {

using settings::Entry;
using settings::Key;
using settings::requires_snc;

/// Returns the name of a feature in `entry` that only the SDK supports, or an empty string.
std::string_view find_sdk_only_feature(const Entry& entry) {
  if (entry.has("mysapsso2") || entry.has("x509cert")) return "a logon by ticket or X.509 certificate";
  if (!entry.has("wshost")) return "";
  if (entry.has("alias_user") && !entry.has("user")) return "a logon by alias";
  if (entry.flag("tls_trust_all")) return "TLS without a certificate check (tls_trust_all)";
  const bool has_pem_files = entry.has("ca_file") || entry.has("cert_file");
  return entry.has("tls_client_pse") && !has_pem_files ? "a PSE file in place of ca_file and cert_file" : "";
}

/// Returns the name of the encrypted RFC variant that `entry` asks for, or an empty string.
std::string_view find_encrypted_variant(const Entry& entry) {
  return requires_snc(entry) ? "SNC" : entry.has("wshost") ? "WebSocket RFC" : "";
}

std::string get_sdk_home(const Entry& entry) {
  return entry.has("sdk_home") ? entry.get("sdk_home") : platform::get_env("SAPNWRFC_HOME");
}

std::string choose_default_transport(const Entry& entry) {
  if (entry.has("url")) return "soap";
  if (!find_encrypted_variant(entry).empty() && sdk::is_configured(get_sdk_home(entry))) return "sdk";
  return find_sdk_only_feature(entry).empty() ? "native" : "sdk";
}

/// Rejects an unknown key if it looks like a typo. Otherwise it is accepted only for the SDK transport or in
/// a third-party file.
void check_keys(const Entry& entry, Transport transport) {
  for (const auto& [key, value] : entry.properties) {
    if (settings::find_key(key) != nullptr) continue;
    const std::string hint = settings::suggest_key(key);
    if (hint.empty() && (entry.is_third_party || transport == Transport::Sdk)) continue;
    entry.throw_usage_error(fmt::format("has the unknown key '{}'", sanitize_message(key)),
                            hint.empty() ? "only transport=sdk takes keys that Spile does not know" : hint);
  }
}

ConnectionFactory make_soap_factory(const Entry& entry) {
  if (!entry.has("url"))
    entry.throw_usage_error("asks for SOAP but has no URL", "give https://USER@HOST:PORT?client=100");
  return soap::make_connection_factory(settings::make_endpoint(entry, entry.get("url")));
}

/// Passes the normalized address, because the SDK accepts fewer forms than Spile.
void set_address_parameters(const native::Address& address, const Entry& entry, sdk::Target& target) {
  auto& parameters = target.parameters;
  std::string route;
  for (const native::Hop& router : address.routers) {
    route += native::format_route({&router, 1}) + (router.password.empty() ? "" : "/W/" + router.password);
    target.secrets.push_back(router.password);
  }
  parameters["saprouter"] = route;
  parameters["no_compression"] = address.profile == native::Profile::Plain ? "1" : "";
  if (!address.group.empty()) {
    parameters["mshost"] = address.server.host;
    parameters["msserv"] = address.server.service;
    parameters["group"] = address.group;
    return;
  }
  parameters["ashost"] = address.partner.empty() ? address.server.host : address.partner;
  parameters["sysnr"] = fmt::format("{:02}", address.instance);
  if (entry.has("gwhost") || entry.has("gwserv")) parameters["gwhost"] = address.server.host;
}

/// The SDK does not report what it has negotiated, so this is what `entry` asks of it.
Protection describe_sdk_protection(const Entry& entry) {
  if (entry.has("wshost")) {
    const bool uses_tls = settings::uses_tls(entry);
    return {uses_tls, fmt::format("WebSocket RFC {} TLS, through SAP's SDK", uses_tls ? "over" : "without")};
  }
  if (!requires_snc(entry)) return {false, "RFC without SNC, through SAP's SDK"};
  const std::string level = entry.has("snc_qop") ? entry.get("snc_qop") : "9";
  return {level == "3" || level == "9",
          fmt::format("SNC with snc_qop={}, through SAP's SDK", sanitize_message(level))};
}

ConnectionFactory make_sdk_factory(const Entry& entry) {
  sdk::Target target{.home = get_sdk_home(entry),
                     .name = settings::describe_connection(entry),
                     .protection = describe_sdk_protection(entry)};
  for (const auto& [name, value] : entry.properties) {
    const Key* key = settings::find_key(name);
    if (key == nullptr || key->use == Key::Use::Address || key->use == Key::Use::Sdk)
      target.parameters[name] = value;
    if (settings::is_secret(name, value)) target.secrets.push_back(value);
  }
  target.parameters["snc_mode"] = requires_snc(entry) ? "1" : entry.has("snc_mode") ? "0" : "";
  if (!entry.has("wshost")) set_address_parameters(settings::make_native_address(entry), entry, target);
  try {
    return sdk::make_connection_factory(std::move(target));
  } catch (const UsageError& error) {
    if (const std::string_view feature = find_sdk_only_feature(entry); !feature.empty())
      entry.throw_usage_error(fmt::format("asks for {}, but {}", feature, error.problem()), error.remedy());
    if (find_encrypted_variant(entry).empty()) throw;
    entry.throw_usage_error(
        fmt::format("asks for {}, but {}", find_encrypted_variant(entry), error.problem()),
        error.remedy() + ", or set transport=native");
  }
}

/// Falls back to the SDK, if installed, for an unsupported code page. No password has been sent by then.
ConnectionFactory make_native_factory(const Entry& entry) {
  const auto connection_index = std::make_shared<std::atomic<std::size_t>>(0);
  native::Address address = settings::make_native_address(entry);
  if (requires_snc(entry)) address.snc = std::make_shared<snc::Settings>(settings::make_snc_settings(entry));
  return [=](const ConnectionParams& params, const std::stop_token& stop) {
    try {
      return native::connect(params, address, (*connection_index)++, stop);
    } catch (const native::UnsupportedCodePageError& code_page_error) {
      if (entry.has("transport")) throw;
      ConnectionFactory fallback;
      try {
        fallback = make_sdk_factory(entry);
      } catch (const UsageError& error) {
        throw native::UnsupportedCodePageError(
            {code_page_error.problem() + ", and " + error.problem(), code_page_error.remedy()});
      }
      return fallback(params, stop);
    }
  };
}

}  // namespace

Transport choose_transport(const Entry& entry) {
  const std::string name =
      entry.has("transport") ? lower(entry.get("transport")) : choose_default_transport(entry);
  if (name != "native" && name != "soap" && name != "sdk") {
    entry.throw_usage_error(fmt::format("has the transport '{}'", sanitize_message(name)),
                            "give native, soap or sdk");
  }
  std::string_view feature = name == "sdk" ? "" : find_sdk_only_feature(entry);
  if (feature.empty() && name == "soap") feature = find_encrypted_variant(entry);
  if (!feature.empty()) {
    entry.throw_usage_error(fmt::format("asks for {}, which the {} transport does not have", feature, name),
                            "give an rfc:// address with transport=sdk, or take that setting out");
  }
  if (name != "soap" && entry.has("url"))
    entry.throw_usage_error(fmt::format("has a web address, which transport={} cannot use", name));
  const Transport transport = name == "sdk"    ? Transport::Sdk
                              : name == "soap" ? Transport::Soap
                                               : Transport::Native;
  check_keys(entry, transport);
  return transport;
}

bool is_passwordless_logon(const Entry& entry, Transport transport) {
  if (transport == Transport::Soap || (transport == Transport::Native && entry.has("wshost")))
    return entry.has("cert_file");
  return settings::uses_single_sign_on(entry) || entry.has("mysapsso2") || entry.has("x509cert") ||
         (entry.has("wshost") && entry.flag("tls_client_certificate_logon"));
}

ConnectionFactory make_connection_factory(const Entry& entry, Transport transport) {
  if (transport == Transport::Soap) return make_soap_factory(entry);
  if (transport == Transport::Sdk) return make_sdk_factory(entry);
  if (!entry.has("wshost")) return make_native_factory(entry);
  return websocket::make_connection_factory(settings::make_websocket_endpoint(entry),
                                            settings::get_profile(entry));
}

}  // namespace spile::rfc
