#include "rfc/settings/address.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "platform/socket.hpp"
#include "rfc/failure.hpp"
#include "rfc/settings/snc.hpp"

namespace spile::rfc::settings {
namespace {

using native::first_dispatcher_port;
using native::first_gateway_port;
using native::first_snc_gateway_port;
using native::Hop;

constexpr std::size_t max_host_length = 128;
constexpr std::size_t max_group_length = 40;

/// A host may come with its route in front, as in /H/router/H/host.
Hop read_host(const Entry& entry, std::string_view key, std::vector<Hop>& routers) {
  Hop hop{.host = entry.get(key)};
  if (hop.host.starts_with('/')) {
    std::vector<Hop> route = native::parse_route(hop.host);
    hop = {.host = route.back().host, .service = route.back().service == "3299" ? "" : route.back().service};
    routers.insert(routers.end(), route.begin(), route.end() - 1);
  }
  if (hop.host.size() > max_host_length || hop.host != sanitize_message(hop.host) ||
      hop.host.find_first_of(" /@\"'") != hop.host.npos) {
    entry.throw_usage_error(fmt::format("has an invalid host name or address in {}", key),
                            "give it without quotes, spaces or a comment");
  }
  return hop;
}

/// Behind a router, an unknown service name is kept, because the router may resolve it.
void resolve_service(const Entry& entry, Hop& hop, bool behind_router, std::string remedy) {
  if (const auto port = parse_port(hop.service)) {
    hop.service = std::to_string(*port);
  } else if (!behind_router || parse_integer(hop.service)) {
    entry.throw_usage_error(
        fmt::format("needs the port '{}', which is neither a number from 1 to 65535 nor a service that "
                    "this computer knows",
                    sanitize_message(hop.service)),
        std::move(remedy));
  }
}

void read_direct_address(const Entry& entry, native::Address& address) {
  address.server = read_host(entry, entry.has("gwhost") ? "gwhost" : "ashost", address.routers);
  if (std::vector<Hop> unused; entry.has("ashost")) address.partner = read_host(entry, "ashost", unused).host;
  if (entry.has("gwserv")) address.server.service = entry.get("gwserv");
  if (entry.has("sysnr")) {
    const std::int64_t number = parse_integer(entry.get("sysnr")).value_or(-1);
    if (number < 0 || number > 99) {
      entry.throw_usage_error(fmt::format("has the system number '{}'", sanitize_message(entry.get("sysnr"))),
                              "give two digits, such as 00");
    }
    address.instance = static_cast<int>(number);
    if (address.server.service.empty())
      address.server.service =
          std::to_string((requires_snc(entry) ? first_snc_gateway_port : first_gateway_port) + number);
  } else if (address.server.service.empty()) {
    entry.throw_usage_error("names no system number",
                            "add sysnr, which SAP Logon shows as the instance number");
  } else if (const int port = parse_port(address.server.service).value_or(0);
             port / 100 == first_gateway_port / 100 || port / 100 == first_snc_gateway_port / 100) {
    address.instance = port % 100;
  }
  resolve_service(entry, address.server, !address.routers.empty(), "give the gateway's port, or sysnr alone");
}

void read_group_address(const Entry& entry, native::Address& address) {
  address.server = read_host(entry, "mshost", address.routers);
  address.group = entry.has("group") ? entry.get("group") : "PUBLIC";
  if (address.group.size() > max_group_length)
    entry.throw_usage_error("names a logon group of more than 40 characters");
  if (entry.has("msserv")) address.server.service = entry.get("msserv");
  const std::string remedy = "set msserv to the message server's port, often 3600 plus its instance number";
  if (address.server.service.empty()) {
    if (!entry.has("r3name"))
      entry.throw_usage_error("names neither the message server's port nor the system id", remedy);
    address.server.service = "sapms" + upper(entry.get("r3name"));
  }
  resolve_service(entry, address.server, !address.routers.empty(), remedy);
}

}  // namespace

std::optional<int> parse_port(const std::string& service) {
  if (const auto number = parse_integer(service)) {
    return *number >= 1 && *number <= 65535 ? std::optional<int>(*number) : std::nullopt;
  }
  const std::string name = lower(service);
  if (name.size() == 8 && name.starts_with("sapgw") && name.ends_with('s') && all_digits(name.substr(5, 2)))
    return first_snc_gateway_port + parse_integer(name.substr(5, 2)).value_or(0);
  if (name.size() == 7 && (name.starts_with("sapgw") || name.starts_with("sapdp"))) {
    if (const auto instance = parse_integer(name.substr(5)); instance >= 0) {
      return (name[3] == 'g' ? first_gateway_port : first_dispatcher_port) + *instance;
    }
  }
  return platform::lookup_service_port(service);
}

native::Address make_native_address(const Entry& entry) {
  native::Address address{.routers = native::parse_route(entry.get("saprouter")),
                          .profile = get_profile(entry)};
  if (entry.has("mshost") && !entry.has("ashost")) {
    read_group_address(entry, address);
  } else if (entry.has("ashost") || entry.has("gwhost")) {
    read_direct_address(entry, address);
  } else {
    entry.throw_usage_error("names no host", "set ashost and sysnr, or mshost for a logon group");
  }
  if (entry.has("partner_host")) {
    std::vector<Hop> unused;
    address.partner = read_host(entry, "partner_host", unused).host;
  }
  for (Hop& router : address.routers) {
    resolve_service(entry, router, &router != address.routers.data(), "give the router's port after /S/");
    if (router.password.empty()) router.password = entry.get("saprouter_passwd");
  }
  return address;
}

}  // namespace spile::rfc::settings
