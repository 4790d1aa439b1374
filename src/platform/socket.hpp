#pragma once

// TCP. All functions throw Cancelled or std::system_error, with std::errc::timed_out after a deadline.

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

struct ssl_ctx_st;

namespace spile::platform {

/// What ends a wait early. The default is to wait indefinitely.
struct WaitContext {
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  std::stop_token stop;
};

/// A TCP connection. Use it from one thread at a time, with two exceptions: any thread may call shut_down(),
/// and without TLS one thread may send while another receives, if both use the default WaitContext.
class Socket {
 public:
  /// Tries each address of `host`.
  Socket(const std::string& host, int port, const WaitContext& wait = {});
  Socket(Socket&&) noexcept;
  ~Socket();

  /// Does the server's TLS handshake. Later data is encrypted, and later calls ignore their WaitContext.
  void accept_tls(ssl_ctx_st* context);

  void send(std::span<const std::uint8_t> bytes, const WaitContext& wait = {});
  /// Waits for at least one byte. Returns zero once the peer has closed the connection.
  std::size_t receive(std::span<std::uint8_t> destination, const WaitContext& wait = {});
  /// Returns whether data arrives, or the connection ends, within `timeout`.
  bool wait_until_readable(std::chrono::nanoseconds timeout);

  /// Ends the connection and all waits on it. Does not throw.
  void shut_down();
  std::string get_local_address() const;

 private:
  friend class Acceptor;
  struct Impl;
  Socket();

  std::unique_ptr<Impl> impl_;
};

/// A listening TCP socket.
class Acceptor {
 public:
  /// `host` is resolved as IPv4 unless it is an IPv6 address. `port` 0 selects any free port.
  Acceptor(const std::string& host, int port);
  ~Acceptor();

  int get_port() const;
  Socket accept(const std::stop_token& stop);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Whether `host` resolves before the deadline. Throws only Cancelled.
bool can_resolve_host(const std::string& host, const WaitContext& wait);

/// Looks up a TCP service name in the local services database. Does not throw.
std::optional<int> lookup_service_port(const std::string& name);

/// Whether `address` is a loopback address; nullopt if it is not an IP address.
std::optional<bool> classify_loopback(const std::string& address);

std::string get_local_host_name();

}  // namespace spile::platform
