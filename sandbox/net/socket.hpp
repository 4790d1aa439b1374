#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "platform/socket.hpp"
#include "rfc/native/bytes.hpp"

namespace spile::sandbox {

using platform::Socket;
using rfc::native::Bytes;

/// Waits for at least one byte. Throws Disconnect at the end of the connection.
std::size_t receive_some(Socket& socket, std::span<std::uint8_t> destination);

/// Reads one NI message into `buffer`, and returns its payload.
Bytes read_frame(Socket& socket, Buffer& buffer);
void write_frame(Socket& socket, Bytes payload);

/// Serves each connection to a port on a thread of its own, until destroyed.
class Listener {
 public:
  /// The connection ends when it returns or throws.
  using Handler = std::function<void(Socket&)>;

  /// `port` is as in Settings. Throws UsageError.
  Listener(const std::string& host, int port, Handler handler);
  ~Listener();

  int port() const { return port_; }

 private:
  struct ClientConnection {
    Socket socket;
    std::atomic<bool> finished = false;
    std::jthread thread;
  };
  void accept_connection(const std::stop_token& stop);

  Handler handler_;
  std::optional<platform::Acceptor> acceptor_;
  int port_ = 0;
  std::list<ClientConnection> connections_;
  std::jthread thread_;
};

}  // namespace spile::sandbox
