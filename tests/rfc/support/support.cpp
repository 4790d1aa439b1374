#include "tests/rfc/support/support.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#include <fstream>

#include "rfc/native/hello.hpp"
#include "rfc/native/ni.hpp"

namespace spile::rfc::test {

using namespace native;

/// Keeps the developer's own connections and password out of the tests.
[[maybe_unused]] const bool isolated = [] {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable)
    names.emplace_back(*variable, std::strcspn(*variable, "="));
  for (const std::string& name : names) {
    const auto prefixes = {"SAP", "RFC_INI", "APPDATA", "SPILE_SAP", "SPILE_CONNECTIONS"};
    if (std::ranges::any_of(prefixes, [&](const char* start) { return name.starts_with(start); }))
      ::unsetenv(name.c_str());
  }
  return ::setenv("XDG_CONFIG_HOME", "/nonexistent", 1) == 0 &&
         ::setenv("XDG_CONFIG_DIRS", "/nonexistent", 1) == 0;
}();

std::string buffer_to_string(const Buffer& buffer) { return std::string(as_text(buffer.bytes())); }

std::string to_hex(std::string_view bytes) { return fmt::format("{:02x}", fmt::join(as_bytes(bytes), "")); }

std::string read_file(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(in), {}};
}

Rows make_text_table(std::size_t length, const std::vector<std::string>& values) {
  Rows rows(Layout{{"WA", Type::Char, length}});
  for (const std::string& value : values) rows.set(rows.add(), "WA", value);
  return rows;
}

std::vector<std::string> get_column(const Rows& rows, std::string_view name) {
  std::vector<std::string> values(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) values[row] = rows.text(row, name);
  return values;
}

std::string make_success_reply(const std::function<void(TagWriter&)>& outputs) {
  Buffer message;
  TagWriter to(message);
  to.bytes(Tag::ResultBegin).bytes(Tag::Success).write_u32s(Tag::ReturnCode, {0}).bytes(Tag::ParametersBegin);
  if (outputs) outputs(to);
  to.end();
  return buffer_to_string(message);
}

void write_compressed(TagWriter& to, std::string_view plain, int padding_bits) {
  std::vector<std::uint8_t> input(plain.begin(), plain.end()), bits(plain.size() + 1000);
  z_stream stream{};
  deflateInit2(&stream, 6, Z_DEFLATED, -14, 8, Z_DEFAULT_STRATEGY);
  deflatePrime(&stream, 2 + padding_bits, padding_bits | 0x1c);
  stream.next_in = input.data();
  stream.avail_in = input.size();
  stream.next_out = bits.data();
  stream.avail_out = bits.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  bits.resize(stream.total_out);
  deflateEnd(&stream);

  Buffer whole;
  Writer out(whole);
  out.u32(0).u32(bits.size() + 8).u32(std::byteswap<std::uint32_t>(plain.size())).u32(0x121f9d02).bytes(bits);
  out.fill(250 - whole.size() % 250);
  for (Cursor in(whole.bytes()); !in.empty();) to.bytes(Tag::Compressed, in.take(250));
  to.bytes(Tag::CompressedEnd);
}

std::string ServerConnection::read(std::size_t count) {
  std::string bytes(count, '\0');
  if (count > 0 && ::recv(socket_, bytes.data(), count, MSG_WAITALL) != static_cast<ssize_t>(count)) {
    throw std::runtime_error("the client has gone");
  }
  return bytes;
}

std::string ServerConnection::receive() { return read(ni::parse_payload_size(as_bytes(read(4)))); }

std::string ServerConnection::receive_http() {
  std::string head;
  while (!head.ends_with("\r\n\r\n")) head += read(1);
  const std::size_t length = head.find("Content-Length: ");
  return head + read(length == head.npos ? 0 : std::stoul(head.substr(length + 16)));
}

std::string ServerConnection::accept_websocket() {
  std::string request = receive_http();
  const std::string key =
      request.substr(request.find("Sec-WebSocket-Key: ") + 19, 24) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  unsigned char digest[SHA_DIGEST_LENGTH], encoded[29];
  SHA1(as_bytes(key).data(), key.size(), digest);
  EVP_EncodeBlock(encoded, digest, sizeof digest);
  send_raw(
      "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: "
      "Upgrade\r\nSec-WebSocket-Protocol: rfc.sap.com\r\nSec-WebSocket-Accept: " +
      std::string(as_text({encoded, 28})) + "\r\n\r\n");
  return request;
}

std::string ServerConnection::receive_websocket_frame() {
  const std::string header = read(2);
  std::size_t size = header[1] & 0x7f;
  if (size >= 126)
    size = size == 126 ? Cursor(as_bytes(read(2))).u16() : Cursor(as_bytes(read(8))).skip(4).u32();
  const std::string mask = read(4);
  std::string payload = read(size);
  for (std::size_t i = 0; i < size; ++i) payload[i] = static_cast<char>(payload[i] ^ mask[i % 4]);
  return header[0] + payload;
}

void ServerConnection::send_websocket_frame(std::uint8_t first_byte, std::string_view payload) {
  Buffer frame;
  Writer to(frame);
  to.u8(first_byte).u8(std::min<std::size_t>(payload.size(), 126));
  if (payload.size() >= 126) to.u16(payload.size());
  send_raw(buffer_to_string(frame).append(payload));
}

void ServerConnection::send_raw(std::string_view bytes) {
  if (::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0)
    throw std::runtime_error("the client has gone");
}

void ServerConnection::send(std::string_view payload) {
  Buffer frame;
  ni::write(frame, as_bytes(payload));
  send_raw(buffer_to_string(frame));
}

std::vector<std::string> ServerConnection::drain() {
  std::vector<std::string> payloads;
  for (char next = 0; ::recv(socket_, &next, 1, MSG_PEEK) > 0;) payloads.push_back(receive());
  return payloads;
}

std::string ServerConnection::exchange_hello(const std::string& code_page, std::uint32_t return_code) {
  std::string request = receive();
  Hello hello = Hello::parse(as_bytes(request));
  hello.code_page = code_page;
  hello.return_code = return_code;
  Buffer answer;
  hello.write(answer);
  send(buffer_to_string(answer));
  return request;
}

void ServerConnection::send_record(AppcHeader header, std::string_view body) {
  header.conversation = {'1', '2', '3', '4', '5', '6', '7', '8'};
  header.index = 7;
  Buffer record;
  write_record(record, header, as_bytes(body));
  send_raw(buffer_to_string(record));
}

void ServerConnection::acknowledge_setup(std::uint32_t return_code) {
  Function request = Function::SetPartner;
  while (request == Function::SetPartner) request = AppcHeader::parse(as_bytes(receive())).function;
  send_record({.function = request, .return_code = return_code});
}

void ServerConnection::open() {
  exchange_hello();
  acknowledge_setup();
  acknowledge_setup();
}

std::string ServerConnection::log_on() {
  open();
  std::string logon = receive_message();
  send_message(make_success_reply(
      [](TagWriter& to) { to.write_utf16(Tag::Host, "host_TST_00").write_utf16(Tag::Release, "752 "); }));
  return logon;
}

std::string ServerConnection::receive_message() {
  for (std::string message;;) {
    const std::string record = receive();
    const Function function = AppcHeader::parse(as_bytes(record)).function;
    message += record.substr(AppcHeader::size);
    if (function == Function::SapSend) return message.substr(0, message.size() - 8);
    if (function == Function::Receive) return message;
    if (function == Function::SendData) send_record({.function = Function::SendData});
  }
}

void ServerConnection::send_message(std::string_view message, std::uint32_t return_code,
                                    std::size_t fragment_bytes) {
  for (std::size_t at = 0; at < message.size(); at += fragment_bytes) {
    const bool last = at + fragment_bytes >= message.size();
    send_record({.function = at == 0 ? Function::SapSend : Function::Receive,
                 .vector = static_cast<std::uint8_t>(last && return_code == 0 ? 0x0c : 0x08),
                 .return_code = last ? return_code : 0},
                message.substr(at, fragment_bytes));
  }
}

ScriptedServer::ScriptedServer(std::function<void(ServerConnection&)> script)
    : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_, generic, size) != 0 || ::listen(listener_, 16) != 0 ||
      ::getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this, script = std::move(script)] {
    for (int socket = 0; (socket = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;
         ::close(socket)) {
      ++connections_;
      ServerConnection peer(socket);
      try {
        script(peer);
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): tests check the client's side
      }
    }
  });
}

int ScriptedServer::finish() {
  if (thread_.joinable()) {
    ::shutdown(listener_, SHUT_RDWR);
    thread_.join();
    ::close(listener_);
  }
  return connections_;
}

std::unique_ptr<Connection> connect(const std::string& url, Options options) {
  return resolve_destination(options.set("sap", url), password).connect({});
}

}  // namespace spile::rfc::test
