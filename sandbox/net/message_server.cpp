// Group logon. The groups PUBLIC and SPACE hold every application server.

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "sandbox/net/servers.hpp"

namespace spile::sandbox {
namespace {

using namespace rfc::native;

constexpr std::string_view eyecatcher{"**MESSAGE**\0", 12};
constexpr std::size_t header_size = 110;
constexpr std::string_view groups[] = {"PUBLIC", "SPACE"};
constexpr std::uint8_t not_found = 5, unknown_opcode = 1;

enum Operation : std::uint8_t { Detach = 4, Attach = 8 };
enum Opcode : std::uint8_t { ListServers = 0x05, Dump = 0x1e, PickServer = 0x2c };

struct Landscape {
  std::string host;
  std::vector<int> dispatcher_ports;  // nothing listens there; clients add 100
};

void write_header(Writer& to, bool attached) {
  to.text(eyecatcher).u8(4).u8(0).write_padded("-", 40).u32(attached ? 1 : 0).fill(8);
  to.u8(attached ? 2 : 3)
      .u8(attached ? Attach : 1)
      .write_padded("MSG_SERVER", 40, attached ? ' ' : '\0')
      .fill(2);
}

void pick_server(Writer& to, Cursor in, const Landscape& landscape, std::atomic<unsigned>& next_server) {
  const Bytes repeated = in.take(88);
  const bool known = std::ranges::contains(groups, upper(decode_padded_field(repeated.subspan(44, 40))));
  to.u8(PickServer).u8(known ? 0 : not_found).u8(1).u8(3).bytes(repeated);
  if (!known) return;
  to.u16(landscape.dispatcher_ports[next_server++ % landscape.dispatcher_ports.size()]);
  to.u16(landscape.host.size()).text(landscape.host).u8(' ');
}

void list_servers(Writer& to, const Landscape& landscape) {
  auto address = split(landscape.host, '.');
  address.resize(4);
  to.u8(ListServers).u8(0).u8(4).u8(3);
  for (int server = 0; const int port : landscape.dispatcher_ports) {
    to.write_padded(make_instance_name(server++), 40)
        .write_padded(landscape.host, 64, 0)
        .write_padded(std::to_string(port), 20, 0);
    to.u8(0xbb).fill(10).u16(0xffff);
    for (int i = 0; i < 8; ++i)
      to.u8(parse_integer(address[i % 4]).value_or(0));  // mapped to IPv6, then plain
    to.u16(port).u8(1).fill(12);
  }
}

void dump_lines(Writer& to, Cursor in, const Landscape& landscape) {
  const bool by_group = in.skip(7).u8() == 0x1f;
  to.u8(Dump).u8(0).u8(1).u8(3);
  for (const std::string_view group : std::span(groups).first(by_group ? 2 : 1)) {
    for (int server = 0; const int port : landscape.dispatcher_ports) {
      to.text(by_group ? fmt::format("GROUP={}", group) : "ASNAME=" + make_instance_name(server++));
      to.text(fmt::format("|HOSTNAME={}|PORT={}|SAPREL=793|SNC=\n", landscape.host, port));
    }
  }
}

}  // namespace

void serve_message_server(const Addresses& addresses, std::atomic<unsigned>& next_server, Socket& socket) {
  Landscape landscape{socket.get_local_address()};
  for (const int port : addresses.gateway_ports) landscape.dispatcher_ports.push_back(port - 100);
  for (Buffer frame;;) {
    Cursor in(read_frame(socket, frame));
    const Bytes header = in.take(header_size);
    if (!as_text(header).starts_with(eyecatcher) || header[67] == Detach) return;
    Buffer response;
    Writer to(response);
    write_header(to, header[67] == Attach);
    if (header[67] != Attach) {
      const std::uint8_t opcode = in.u8();
      in.skip(3);
      if (opcode == PickServer) {
        pick_server(to, in, landscape, next_server);
      } else if (opcode == ListServers) {
        list_servers(to, landscape);
      } else if (opcode == Dump) {
        dump_lines(to, in, landscape);
      } else {
        to.u8(opcode).u8(unknown_opcode).u8(1).u8(3);
      }
    }
    write_frame(socket, response.bytes());
  }
}

}  // namespace spile::sandbox
