#include "sandbox/net/http.hpp"

#include <fmt/format.h>
#include <httplib.h>
#include <zlib.h>

#include "common/text.hpp"

namespace spile::sandbox {
namespace {

constexpr std::size_t max_body_bytes = 64 << 20;
constexpr std::size_t max_frame_header_bytes = 14;

/// At level 1, which cpp-httplib does not offer.
std::string gzip_compress(std::string& text) {
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string result;
  result.resize_and_overwrite(deflateBound(&stream, text.size()), [&](char* out, std::size_t capacity) {
    stream.next_in = reinterpret_cast<Bytef*>(text.data());
    stream.avail_in = text.size();
    stream.next_out = reinterpret_cast<Bytef*>(out);
    stream.avail_out = capacity;
    deflate(&stream, Z_FINISH);
    return stream.total_out;
  });
  deflateEnd(&stream);
  return result;
}

/// Adapts a socket for cpp-httplib, which reads headers byte by byte.
class BufferedStream final : public httplib::Stream {
 public:
  BufferedStream(System& system, Socket& socket) : system_(system), socket_(socket) {}

  ssize_t read(char* destination, std::size_t size) override {
    if (unread_.empty()) {
      unread_ = rfc::native::as_text(std::span(buffer_).first(receive_some(socket_, buffer_)));
      system_.pace_receiving(std::ssize(unread_));
    }
    const std::size_t copied = unread_.copy(destination, size);
    unread_.remove_prefix(copied);
    // cpp-httplib takes a short read within a WebSocket frame's header for the end of the connection.
    const bool is_split_header = copied < size && size <= max_frame_header_bytes && is_websocket;
    return static_cast<ssize_t>(copied) + (is_split_header ? read(destination + copied, size - copied) : 0);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    system_.pace_sending(static_cast<std::int64_t>(size));
    socket_.send(rfc::native::as_bytes({bytes, size}));
    return static_cast<ssize_t>(size);
  }

  bool is_readable() const override { return false; }  // or a pipelined request would be taken for a body
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return INVALID_SOCKET; }
  time_t duration() const override { return 0; }

  bool is_websocket = false;

 private:
  System& system_;
  Socket& socket_;
  std::array<std::uint8_t, 16 << 10> buffer_{};
  std::string_view unread_;
};

/// A server without cpp-httplib's own listener, whose thread pool could neither limit nor drop connections
/// as SAP does.
struct ConnectionServer : httplib::Server {
  using Server::process_request;
};

HttpRequest convert_request(const httplib::Request& source) {
  HttpRequest request{.method = source.method, .path = source.path, .body = source.body};
  for (const auto& [name, value] : source.params) request.query[lower(name)] = value;
  for (const auto& [name, value] : source.headers) request.headers[lower(name)] = value;
  return request;
}

WebSocketPeer make_websocket_peer(httplib::ws::WebSocket& peer) {
  return {.receive =
              [&](std::string& message) {
                if (peer.read(message) != httplib::ws::Binary) throw Disconnect();
              },
          .send =
              [&](Bytes message) {
                if (!peer.send(reinterpret_cast<const char*>(message.data()), message.size()))
                  throw Disconnect();
              },
          .close =
              [&](std::string_view reason) {
                peer.close(httplib::ws::CloseStatus::GoingAway, std::string(reason));
              }};
}

}  // namespace

HttpResponse make_html_page(int status, std::string_view text) {
  return {status, "text/html; charset=utf-8",
          fmt::format("<html><head><title>{0}</title><style>body {{ font-family: sans-serif }}</style></head>"
                      "<body><h1>{0}</h1><p>HTTP {1}</p></body></html>",
                      text, status)};
}

void serve_http(System& system, Socket& socket, const HttpHandlers& handlers) {
  bool keep_alive = false;
  bool truncate = false;
  const auto write_response = [&](HttpRequest& request, HttpResponse response, httplib::Response& output) {
    if (request.headers["accept-encoding"].contains("gzip")) {
      response.body = gzip_compress(response.body);
      response.headers["Content-Encoding"] = "gzip";
    }
    output.status = response.status;
    output.headers.insert(response.headers.begin(), response.headers.end());
    output.set_content(std::move(response.body), response.type);
    truncate = response.truncate;
    keep_alive = !response.close && !truncate && lower(request.headers["connection"]) != "close";
  };
  const auto respond = [&](const httplib::Request& input, httplib::Response& output) {
    HttpRequest request = convert_request(input);
    write_response(request, handlers.handle_request(request), output);
  };
  BufferedStream stream(system, socket);
  ConnectionServer server;
  server.set_pre_routing_handler([&](const httplib::Request& input, httplib::Response& output) {
    using enum httplib::Server::HandlerResponse;
    if (!httplib::detail::is_websocket_upgrade(input)) return Unhandled;
    HttpRequest request = convert_request(input);
    auto rejection = handlers.check_upgrade(request);
    if (rejection) write_response(request, std::move(*rejection), output);
    return rejection ? Handled : Unhandled;
  });
  // Without pings, since their thread would share the TLS stream.
  server.set_websocket_ping_interval(0).WebSocket(
      ".*",
      [&](auto&, httplib::ws::WebSocket& peer) {
        stream.is_websocket = true;
        handlers.serve_websocket(make_websocket_peer(peer));
      },
      [](auto&) { return std::string(websocket_subprotocol); });
  server.Get(".*", respond).Post(".*", respond).set_payload_max_length(max_body_bytes);
  server.set_exception_handler(
      [](auto&, auto&, const std::exception_ptr& error) { std::rethrow_exception(error); });
  // This runs after Content-Length is set. Unlike cpp-httplib, SAP keeps the connection after an error
  // status.
  server.set_post_routing_handler([&](auto&, httplib::Response& output) {
    output.headers.erase("Keep-Alive");
    output.headers.erase("Connection");
    if (!keep_alive) output.set_header("Connection", "close");
    if (truncate) output.body.resize(output.body.size() / 2);
  });
  for (bool closed = false; !closed; closed = closed || !std::exchange(keep_alive, false)) {
    if (!server.process_request(stream, "", 0, "", 0, false, closed, nullptr)) return;
  }
}

}  // namespace spile::sandbox
