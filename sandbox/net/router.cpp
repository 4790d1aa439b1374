// SAProuter.

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "rfc/native/ni.hpp"
#include "sandbox/net/servers.hpp"

namespace spile::sandbox {
namespace {

using namespace rfc::native;

constexpr std::string_view route_magic{"NI_ROUTE\0", 9};
constexpr std::size_t entries_offset = 24;
constexpr int unknown_host = -90, connection_failed = -92, bad_route = -93, denied = -94;

void send_error(Socket& socket, int code, std::string_view message) {
  const std::string text = format_error_text(message, code, "NI (network interface)");
  Buffer response;
  Writer(response)
      .write_padded("NI_RTERR", 9, 0)
      .u8(40)
      .fill(2)
      .u32(code)
      .u32(text.size())
      .text(text)
      .fill(4);
  write_frame(socket, response.bytes());
}

int resolve_port(std::string_view service, const Addresses& addresses) {
  if (service == fmt::format("sapms{}", system_id)) return addresses.message_server_port;
  if (service.starts_with("sapgw"))
    return 3300 + static_cast<int>(parse_integer(service.substr(5)).value_or(-3300));
  return service.empty() ? 3299 : static_cast<int>(parse_integer(service).value_or(0));
}

/// Copies bytes until either connection ends, and then ends `to`.
void relay_bytes(Socket& from, Socket& to) {
  std::vector<std::uint8_t> bytes(1 << 16);
  try {
    while (const std::size_t size = from.receive(bytes)) to.send({bytes.data(), size});
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a reset ends the relay like a close
  }
  to.shut_down();
}

}  // namespace

void serve_router(System& system, const Addresses& addresses, Socket& socket) {
  Buffer buffer;
  const Bytes frame = read_frame(socket, buffer);
  if (frame.size() < entries_offset || !as_text(frame).starts_with(route_magic)) {
    return send_error(socket, bad_route, "route expected");
  }
  // Each entry is a host, a service and a password. `remaining_hops` of them come after this router's own.
  const auto parts = split(as_text(frame.subspan(entries_offset)), '\0');
  const std::size_t entries = frame[11], remaining_hops = frame[15];
  if (remaining_hops == 0 || remaining_hops >= entries || parts.size() != 3 * entries + 1)
    return send_error(socket, bad_route, "invalid route");
  const auto own = parts.begin() + static_cast<std::ptrdiff_t>(3 * (entries - remaining_hops - 1));
  const std::string &password = own[2], &host = own[3], &service = own[4];

  const std::string local_address = socket.get_local_address();
  if (host != local_address && host != "localhost" && host != host_name && host != system.settings.host) {
    return send_error(socket, unknown_host, fmt::format("hostname '{}' unknown", host));
  }
  const int port = resolve_port(service, addresses);
  const bool is_sandbox_port =
      std::ranges::contains(remaining_hops > 1 ? addresses.router_ports : addresses.gateway_ports, port) ||
      (remaining_hops == 1 && std::ranges::contains(addresses.snc_ports, port)) ||
      (remaining_hops == 1 && port != 0 && port == addresses.message_server_port);
  if (!is_sandbox_port ||
      (!system.settings.router_password.empty() && password != system.settings.router_password)) {
    return send_error(socket, denied,
                      fmt::format("{}: route permission denied (to {}, {})", host_name, host, service));
  }
  std::optional<Socket> next;
  try {
    next.emplace(local_address, port);
  } catch (const std::system_error&) {
    return send_error(socket, connection_failed, fmt::format("partner '{}:{}' not reached", host, service));
  }
  system.count(&Counters::routed_connections);
  if (remaining_hops > 1) {
    Buffer forwarded;
    const std::size_t passed =
        Cursor(frame).skip(20).u32() + host.size() + service.size() + own[5].size() + 3;
    Writer(forwarded).bytes(frame.first(15)).u8(remaining_hops - 1).bytes(frame.subspan(16, 4)).u32(passed);
    Writer(forwarded).bytes(frame.subspan(entries_offset));
    write_frame(*next, forwarded.bytes());
  } else {
    write_frame(socket, as_bytes(ni::pong));
  }
  const std::jthread responses([&] { relay_bytes(*next, socket); });
  relay_bytes(socket, *next);
}

std::string format_error_text(std::string_view message, int code, std::string_view component) {
  std::string text = fmt::format("*ERR*\n1\n{}\n{}\n{}\n793\n40\nsandbox\n0\n\n\n\n\n\n\n{}\n\n\n\n\n*ERR*\n",
                                 message, code, component, host_name);
  std::ranges::replace(text, '\n', '\0');
  return text;
}

}  // namespace spile::sandbox
