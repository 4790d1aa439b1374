#pragma once

#include <span>
#include <stdexcept>

#include "common/buffer.hpp"
#include "common/http.hpp"

namespace spile {

/// The end of a WebSocket. Its text is the library's message or the peer's reason, and holds no secret.
struct WebSocketError : std::runtime_error {
  enum class Kind { Timeout, ClosedByPeer, Network };

  WebSocketError(Kind error_kind, const std::string& text) : runtime_error(text), kind(error_kind) {}
  Kind kind;
};

/// A WebSocket client for binary messages. Use it from one thread at a time. Its waits throw Cancelled or
/// WebSocketError.
class WebSocket {
 public:
  struct Wait {
    std::chrono::milliseconds idle_timeout;  ///< pings do not restart it
    std::stop_token stop;
  };

  /// Calls close().
  virtual ~WebSocket() = default;

  /// Connects to `request.url`, which starts with ws:// or wss://. It is open if the status is 101.
  virtual HttpResponse open(const HttpRequest& request) = 0;

  virtual void send(std::span<const std::uint8_t> message, const Wait& wait) = 0;

  /// Appends at least one byte of payload to `destination`, and answers pings meanwhile. Message boundaries
  /// are not reported.
  virtual void receive_some(Buffer& destination, const Wait& wait) = 0;

  /// If it is open, sends a close frame and waits briefly for the peer's.
  virtual void close() noexcept = 0;
};

}  // namespace spile
