#include "sandbox/net/socket.hpp"

#include <fmt/format.h>

#include <system_error>

#include "platform/process.hpp"
#include "rfc/native/ni.hpp"
#include "sandbox/functions/function.hpp"
#include "sandbox/settings.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {

namespace ni = rfc::native::ni;

std::size_t receive_some(Socket& socket, std::span<std::uint8_t> destination) {
  const std::size_t size = socket.receive(destination);
  if (size == 0) throw Disconnect();
  return size;
}

Bytes read_frame(Socket& socket, Buffer& buffer) {
  const auto fill = [&](std::size_t size) {
    buffer.resize(size);
    for (std::span rest(buffer.data(), size); !rest.empty();) rest = rest.subspan(receive_some(socket, rest));
    return buffer.bytes();
  };
  return fill(ni::parse_payload_size(fill(ni::prefix_size)));
}

void write_frame(Socket& socket, Bytes payload) {
  Buffer frame;
  ni::write(frame, payload);
  socket.send(frame.bytes());
}

Listener::Listener(const std::string& host, int port, Handler handler) : handler_(std::move(handler)) {
  if (port > 65'535)
    throw UsageError({fmt::format("the sandbox cannot listen on port {}", port), "choose a lower --port"});
  const bool is_instance = port == Settings::instance_port;
  for (int candidate = is_instance ? 3300 : port; !acceptor_; ++candidate) {
    try {
      port_ = acceptor_.emplace(host, candidate).get_port();
    } catch (const std::system_error& error) {
      if (is_instance && candidate < 3399) continue;
      throw UsageError(
          {.problem =
               fmt::format("the sandbox cannot listen on {}, port {}: {}", host,
                           is_instance ? "3300 to 3399" : std::to_string(port), error.code().message()),
           .remedy = "choose another port, or 0 for any free one, and an address of this computer"});
    }
  }
  // Signals belong to the host program.
  thread_ = platform::start_thread_without_signals([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) accept_connection(stop);
  });
}

Listener::~Listener() {
  thread_ = {};
  acceptor_.reset();
  for (auto& connection : connections_) connection.socket.shut_down();
}

void Listener::accept_connection(const std::stop_token& stop) try {
  connections_.remove_if([](const ClientConnection& connection) { return connection.finished.load(); });
  ClientConnection& connection = connections_.emplace_back(acceptor_->accept(stop));
  connection.thread = std::jthread([this, &connection] {
    try {
      handler_(connection.socket);
    } catch (...) {  // NOLINT(bugprone-empty-catch): whatever went wrong, the connection ends
    }
    connection.socket.shut_down();
    connection.finished = true;
  });
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the caller checks `stop`
} catch (const std::system_error&) {
  std::this_thread::sleep_for(std::chrono::milliseconds(10));  // out of descriptors
}

}  // namespace spile::sandbox
