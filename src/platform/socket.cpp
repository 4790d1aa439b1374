#include "platform/socket.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/host_name.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
#include <future>
#include <thread>

#include "platform/socket_options.hpp"
#include "spile/error.hpp"

namespace spile::platform {
namespace {

using asio::ip::tcp;
using Clock = std::chrono::steady_clock;

[[noreturn]] void throw_timeout() { throw std::system_error(std::make_error_code(std::errc::timed_out)); }

void throw_if_expired(const WaitContext& wait) {
  if (wait.stop.stop_requested()) throw Cancelled();
  if (Clock::now() >= wait.deadline) throw_timeout();
}

bool is_unlimited(const WaitContext& wait) {
  return wait.deadline == Clock::time_point::max() && !wait.stop.stop_possible();
}

/// The completion of an asynchronous operation.
struct Completion {
  std::optional<std::error_code> error;
  std::size_t size = 0;

  auto make_handler() {
    return [this](const std::error_code& code, std::size_t transferred = 0) {
      error = code;
      size = transferred;
    };
  }
};

/// Runs the operation that `start` begins on `socket`, on this thread, and cancels it when `wait` expires.
Completion run_operation(asio::io_context& context, auto& socket, const WaitContext& wait, auto start) {
  Completion completion;
  context.restart();
  start(completion.make_handler());
  {
    const std::stop_callback wake(wait.stop, [&] { context.stop(); });
    context.run_until(wait.deadline);
  }
  // The handler refers to `completion`. A composed operation may start another step after each cancel().
  while (!completion.error) {
    socket.cancel();
    context.restart();
    context.poll();
  }
  if (*completion.error == asio::error::operation_aborted) throw_if_expired(wait);
  return completion;
}

void throw_if_failed(const std::error_code& error) {
  if (error) throw std::system_error(error);
}

/// getaddrinfo() cannot be cancelled, and asio joins its resolver thread, so this uses a detached one.
std::vector<tcp::endpoint> resolve_host(const std::string& host, int port, const WaitContext& wait) {
  std::error_code error;
  if (const auto address = asio::ip::make_address(host, error); !error) return {tcp::endpoint(address, port)};
  std::packaged_task<std::vector<tcp::endpoint>()> task([=] {
    asio::io_context context;
    const auto results =
        tcp::resolver(context).resolve(host, std::to_string(port), tcp::resolver::numeric_service);
    return std::vector<tcp::endpoint>(results.begin(), results.end());
  });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) throw_if_expired(wait);
  return result.get();
}

void set_connection_options(tcp::socket& socket) {
  disable_inheritance(socket.native_handle());
  socket.set_option(tcp::no_delay(true));
  // Firewalls drop connections that are idle during a long call.
  socket.set_option(tcp::socket::keep_alive(true));
  for (const auto& [option, seconds] : {std::pair{TCP_KEEPIDLE, 60}, {TCP_KEEPINTVL, 15}})
    ::setsockopt(socket.native_handle(), IPPROTO_TCP, option, reinterpret_cast<const char*>(&seconds),
                 sizeof seconds);
}

}  // namespace

struct Socket::Impl {
  asio::io_context context{1};
  tcp::socket socket{context};
  std::optional<asio::ssl::stream<tcp::socket&>> tls;
};

Socket::Socket() : impl_(std::make_unique<Impl>()) {}
Socket::Socket(Socket&&) noexcept = default;
Socket::~Socket() = default;

Socket::Socket(const std::string& host, int port, const WaitContext& wait) : Socket() {
  const auto endpoints = resolve_host(host, port, wait);
  for (const tcp::endpoint& endpoint : endpoints) {
    const bool is_last = &endpoint == &endpoints.back();
    WaitContext attempt = wait;  // an unresponsive address must leave time for the next
    if (!is_last) attempt.deadline -= (wait.deadline - Clock::now()) / 2;
    try {
      impl_->socket = tcp::socket(impl_->context, endpoint.protocol());
      set_connection_options(impl_->socket);
      const auto connect = [&](auto handler) { impl_->socket.async_connect(endpoint, handler); };
      throw_if_failed(*run_operation(impl_->context, impl_->socket, attempt, connect).error);
      return;
    } catch (const std::system_error&) {
      if (is_last) throw;
    }
  }
}

void Socket::accept_tls(ssl_ctx_st* context) {
  SSL* session = SSL_new(context);
  if (session == nullptr) throw std::bad_alloc();
  impl_->tls.emplace(impl_->socket, session).handshake(asio::ssl::stream_base::server);
}

void Socket::send(std::span<const std::uint8_t> bytes, const WaitContext& wait) {
  const auto buffer = asio::buffer(bytes.data(), bytes.size());
  if (impl_->tls) {
    asio::write(*impl_->tls, buffer);
  } else if (is_unlimited(wait)) {
    asio::write(impl_->socket, buffer);
  } else {
    const auto write = [&](auto handler) { asio::async_write(impl_->socket, buffer, handler); };
    throw_if_failed(*run_operation(impl_->context, impl_->socket, wait, write).error);
  }
}

std::size_t Socket::receive(std::span<std::uint8_t> destination, const WaitContext& wait) {
  const auto buffer = asio::buffer(destination.data(), destination.size());
  Completion completion;
  if (impl_->tls) {
    completion.size = impl_->tls->read_some(buffer, completion.error.emplace());
  } else if (is_unlimited(wait)) {
    completion.size = impl_->socket.read_some(buffer, completion.error.emplace());
  } else {
    throw_if_expired(wait);  // also if data is available
    const auto read = [&](auto handler) { impl_->socket.async_read_some(buffer, handler); };
    completion = run_operation(impl_->context, impl_->socket, wait, read);
  }
  if (*completion.error != asio::error::eof) throw_if_failed(*completion.error);
  return completion.size;
}

bool Socket::wait_until_readable(std::chrono::nanoseconds timeout) {
  bool is_readable = false;
  // A timer has a finer resolution than run_for().
  asio::steady_timer timer(impl_->context, timeout);
  timer.async_wait([&](const std::error_code&) { impl_->socket.cancel(); });
  impl_->socket.async_wait(tcp::socket::wait_read, [&](const std::error_code& error) {
    is_readable = error != asio::error::operation_aborted;
    timer.cancel();
  });
  impl_->context.restart();
  impl_->context.run();
  return is_readable;
}

void Socket::shut_down() { shut_down_socket(impl_->socket.native_handle()); }

std::string Socket::get_local_address() const { return impl_->socket.local_endpoint().address().to_string(); }

struct Acceptor::Impl {
  asio::io_context context{1};
  tcp::acceptor acceptor{context};
};

Acceptor::Acceptor(const std::string& host, int port) : impl_(std::make_unique<Impl>()) {
  const tcp protocol = host.contains(':') ? tcp::v6() : tcp::v4();
  const auto endpoints = tcp::resolver(impl_->context)
                             .resolve(protocol, host, std::to_string(port), tcp::resolver::numeric_service);
  impl_->acceptor.open(protocol);
  disable_inheritance(impl_->acceptor.native_handle());
  if (port != 0) set_listener_options(impl_->acceptor.native_handle());
  impl_->acceptor.bind(*endpoints.begin());
  impl_->acceptor.listen();
}

Acceptor::~Acceptor() = default;

int Acceptor::get_port() const { return impl_->acceptor.local_endpoint().port(); }

Socket Acceptor::accept(const std::stop_token& stop) {
  Socket peer;
  const auto accept = [&](auto handler) { impl_->acceptor.async_accept(peer.impl_->socket, handler); };
  throw_if_failed(*run_operation(impl_->context, impl_->acceptor, {.stop = stop}, accept).error);
  set_connection_options(peer.impl_->socket);
  return peer;
}

bool can_resolve_host(const std::string& host, const WaitContext& wait) try {
  return !resolve_host(host, 0, wait).empty();
} catch (const std::system_error&) {
  return false;
}

std::optional<int> lookup_service_port(const std::string& name) {
  asio::io_context context;
  std::error_code error;
  const auto results = tcp::resolver(context).resolve("", name, tcp::resolver::passive, error);
  return results.empty() ? std::nullopt : std::optional<int>(results.begin()->endpoint().port());
}

std::optional<bool> classify_loopback(const std::string& address) {
  std::error_code error;
  const auto parsed = asio::ip::make_address(address, error);
  return error ? std::nullopt : std::optional(parsed.is_loopback());
}

std::string get_local_host_name() { return asio::ip::host_name(); }

}  // namespace spile::platform
