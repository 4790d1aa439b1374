#include "rfc/native/message_server.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text.hpp"
#include "rfc/failure.hpp"
#include "rfc/native/channel.hpp"
#include "rfc/native/ni.hpp"

namespace spile::rfc::native {
namespace {

using Cause = ConnectionError::Cause;

constexpr std::string_view eyecatcher{"**MESSAGE**\0", 12};
constexpr std::size_t header_size = 110;

enum class Operation : std::uint8_t { Request = 1, Detach = 4, Attach = 8 };
enum Opcode : std::uint8_t { ListServers = 0x05, Dump = 0x1e, PickServer = 0x2c };

void send(Channel& channel, Operation operation, Bytes body = {}) {
  Buffer out;
  Writer to(out);
  to.u32(header_size + body.size()).text(eyecatcher).u8(4).u8(0);
  to.write_padded(operation == Operation::Request ? "MSG_SERVER" : "-", 40).fill(12);
  to.u8(operation == Operation::Detach ? 0 : 2)
      .u8(static_cast<std::uint8_t>(operation))
      .write_padded("-", 40)
      .fill(2);
  to.bytes(body);
  channel.send(out.bytes());
}

int parse_header_error(Bytes response) {
  if (!as_text(response).starts_with(eyecatcher))
    throw_protocol_error("the response is not from a message server");
  return static_cast<std::int8_t>(Cursor(response).skip(13).u8());
}

/// Parses lines such as GROUP=PUBLIC|HOSTNAME=host|PORT=3200, which follow a short binary prefix.
std::vector<ApplicationServer> parse_dump_lines(Bytes body) {
  std::string text = from_latin1(body);
  text.erase(0, text.find("GROUP="));
  std::ranges::replace(text, '\0', '\n');
  std::vector<ApplicationServer> servers;
  for (const std::string& line : split(text, '\n')) {
    ApplicationServer server;
    for (const std::string& pair : split(line, '|')) {
      const std::string_view value = trim(std::string_view(pair).substr(pair.find('=') + 1));
      if (pair.starts_with("GROUP=")) server.name = value;
      if (pair.starts_with("HOSTNAME=")) server.host = value;
      if (pair.starts_with("PORT="))
        server.dispatcher_port = static_cast<std::uint16_t>(parse_integer(value).value_or(0));
    }
    servers.push_back(std::move(server));
  }
  return servers;
}

/// Sends `request` on a new connection and parses the response.
std::vector<ApplicationServer> query_servers(const ConnectionParams& params, std::span<const Hop> routers,
                                             const Hop& message_server, const Buffer& request,
                                             const std::stop_token& stop) {
  Channel channel(params, routers, message_server, stop);
  channel.begin_step("asking the message server for an application server", params.connect_timeout, stop);
  send(channel, Operation::Attach);
  const Bytes attached = channel.receive();
  if (const int error = channel.with_error_context([&] { return parse_header_error(attached); });
      error != 0) {
    channel.fail(Cause::Unsupported, "denied access", fmt::format("error {}", error),
                 "check that msserv is the port for clients, or name an application server with ashost");
  }
  send(channel, Operation::Request, request.bytes());
  std::vector<ApplicationServer> servers;
  try {
    const Bytes response = channel.receive();
    servers = channel.with_error_context([&] { return parse_servers(response); });
    send(channel, Operation::Detach);
  } catch (const ConnectionError& error) {
    // A release that does not support this opcode may still support Dump.
    if (request.data()[0] == Dump || error.cause() == Cause::Timeout) throw;
  }
  return servers;
}

/// Message servers return internal host names, often without a domain. Returns another name for the server
/// if this computer cannot resolve that one, and otherwise an empty string.
std::string find_address(const ConnectionParams& params, const Hop& message_server,
                         const ApplicationServer& server, const std::stop_token& stop) {
  if (platform::can_resolve_host(server.host,
                                 {std::chrono::steady_clock::now() + params.connect_timeout, stop}))
    return "";
  if (lower(message_server.host).starts_with(lower(server.host) + ".")) return message_server.host;
  Buffer request;
  Writer(request).u8(ListServers).u8(0).u8(4).u8(0);
  for (const ApplicationServer& listed : query_servers(params, {}, message_server, request, stop)) {
    if (lower(listed.host) == lower(server.host) && listed.address != "0.0.0.0") return listed.address;
  }
  throw ConnectionError(
      Cause::Unsupported,
      {.problem = fmt::format("the message server {} names the application server {}, which this computer "
                              "cannot resolve",
                              message_server.name(), server.host),
       .remedy = "add that name to /etc/hosts or its domain to the DNS search list, or connect with ashost"});
}

}  // namespace

std::vector<ApplicationServer> parse_servers(Bytes response) {
  if (parse_header_error(response) != 0) return {};
  Cursor in(response);
  const std::uint8_t opcode = in.skip(header_size).u8();
  if (in.u8() != 0) return {};
  in.skip(2);
  std::vector<ApplicationServer> servers;
  if (opcode == Dump) {
    servers = parse_dump_lines(in.rest());
  } else if (opcode == ListServers) {
    constexpr std::size_t entry_size = 160;
    for (Bytes rest = in.rest(); rest.size() >= entry_size; rest = rest.subspan(entry_size)) {
      Cursor entry(rest);
      ApplicationServer& server = servers.emplace_back();
      server.host = decode_padded_field(entry.skip(40).take(64));
      server.address = fmt::to_string(fmt::join(entry.skip(37).take(4), "."));
      server.dispatcher_port = entry.u16();
    }
  } else if (opcode == PickServer) {
    const std::string group(decode_padded_field(in.skip(44).take(40)));
    const int port = in.skip(4).u16();
    servers.push_back({group, std::string(decode_padded_field(in.take(in.u16()))), port});
  }
  std::erase_if(servers,
                [](const auto& server) { return server.host.empty() || server.dispatcher_port == 0; });
  return servers;
}

ApplicationServer pick_server(const ConnectionParams& params, std::span<const Hop> routers,
                              const Hop& message_server, const std::string& group,
                              std::size_t connection_index, const std::stop_token& stop) {
  Buffer request;
  Writer(request).u8(PickServer).u8(0).u8(1).u8(0).fill(40).u32(group.size() + 4).write_padded(group, 40, 0);
  Writer(request).u8(1).fill(3).u16(0x34).u16(0);
  std::vector<ApplicationServer> members = query_servers(params, routers, message_server, request, stop);

  std::vector<std::string> groups;
  if (members.empty()) {
    request.clear();
    Writer(request).u8(Dump).u8(0).u8(1).u8(1).u8(2).fill(6).u8(0x1f).fill(40);
    for (ApplicationServer& server : query_servers(params, routers, message_server, request, stop)) {
      if (!std::ranges::contains(groups, server.name)) groups.push_back(server.name);
      if (upper(server.name) == upper(group)) members.push_back(std::move(server));
    }
  }
  if (members.empty()) {
    throw UsageError({.problem = fmt::format("the message server {} has no server in the logon group {}",
                                             message_server.name(), group),
                      .remedy = groups.empty()
                                    ? "name an application server with ashost"
                                    : "set group to one of " + sanitize_message(join(groups, ", "))});
  }
  ApplicationServer server = members[connection_index % members.size()];
  server.host = sanitize_message(server.host);
  // A router resolves the name itself.
  if (routers.empty()) server.address = find_address(params, message_server, server, stop);
  params.report_step("message server", fmt::format("group {} is served by {}", group, server.host));
  return server;
}

}  // namespace spile::rfc::native
