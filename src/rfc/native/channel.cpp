#include "rfc/native/channel.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "rfc/failure.hpp"
#include "rfc/native/ni.hpp"
#include "rfc/native/outline.hpp"

namespace spile::rfc::native {
namespace {

using Cause = ConnectionError::Cause;

constexpr std::size_t receive_bytes = std::size_t{256} << 10;  // nine records, and still within the cache

}  // namespace

Channel::Channel(const ConnectionParams& params, std::span<const Hop> routers, const Hop& target,
                 const std::stop_token& stop)
    : StepContext(params, (routers.empty() ? target : routers.front()).name()) {
  const Hop& first = routers.empty() ? target : routers.front();
  begin_step("connecting to it", params.connect_timeout, stop);
  try {
    socket_.emplace(first.host, parse_integer(first.service).value_or(0), wait_);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::timed_out) throw_socket_error(error);
    fail(Cause::Lost, "could not be reached", error.code().message(),
         "check the host, the system number or port, and whether a VPN or SAProuter is required");
  }
  received_.reserve(receive_bytes);
  params.report_step("network", peer());
  if (routers.empty()) return;

  begin_step("asking it for a route to " + target.name(), params.connect_timeout, stop);
  request_route(routers, target);
  set_peer(fmt::format("{} (through {})", target.name(), format_route(routers)));
  params.report_step("router", peer());
}

void Channel::request_route(std::span<const Hop> routers, const Hop& target) {
  std::vector<Hop> hops(routers.begin(), routers.end());
  hops.push_back(target);
  const auto frame = [](std::span<const Hop> route) {
    Buffer out;
    const std::size_t start = ni::begin(out);
    write_route(out, route);
    ni::end(out, start);
    return out;
  };
  std::vector<Hop> redacted_frames = hops;
  for (Hop& hop : redacted_frames) hop.password.clear();
  send(frame(hops).bytes(), frame(redacted_frames).bytes());
  const Bytes response = receive_frame();  // not traced: an error response may quote the route
  with_error_context([&] { check_route_response(response, hops); });
}

void Channel::begin_step(std::string step, std::chrono::milliseconds timeout, std::stop_token stop) {
  set_step(std::move(step));
  timeout_ = timeout;
  wait_.stop = std::move(stop);
  reset_deadline();
}

void Channel::send(Bytes frames, Bytes redacted_frames) {
  write_trace("sent", redacted_frames, outline_frames);
  at_frame_boundary_ = false;
  try {
    socket_->send(frames, wait_);
  } catch (const std::system_error& error) {
    throw_socket_error(error);
  }
  at_frame_boundary_ = true;
}

void Channel::fill_buffer(std::size_t count) {
  if (received_.size() - consumed_ >= count) return;
  std::memmove(received_.data(), received_.data() + consumed_, received_.size() - consumed_);
  received_.resize(received_.size() - consumed_);
  consumed_ = 0;
  received_.reserve(count);
  try {
    while (received_.size() < count) {
      const std::size_t size = received_.size();
      const std::size_t added =
          socket_->receive({received_.data() + size, received_.capacity() - size}, wait_);
      if (added == 0) fail(Cause::Lost, "closed the connection");
      received_.resize(size + added);
    }
  } catch (const std::system_error& error) {
    throw_socket_error(error);
  }
}

Bytes Channel::receive_frame() {
  fill_buffer(ni::prefix_size);
  const Bytes prefix = received_.bytes().subspan(consumed_, ni::prefix_size);
  if (Cursor(prefix).u32() > ni::max_payload) {
    write_trace("received", prefix);
    fail(Cause::Protocol, "sent something that is not SAP's protocol", "",
         "check the port: a gateway's is 3300 plus the system number, and a web port needs https://");
  }
  const std::size_t size = ni::parse_payload_size(prefix);
  fill_buffer(ni::prefix_size + size);
  consumed_ += ni::prefix_size + size;
  return received_.bytes().subspan(consumed_ - size, size);
}

Bytes Channel::receive() {
  for (;;) {
    const Bytes payload = receive_frame();
    write_trace("received", {payload.data() - ni::prefix_size, payload.size() + ni::prefix_size},
                outline_frames);
    const std::string_view text = as_text(payload);
    if (text == ni::ping) {
      Buffer pong;
      ni::write(pong, as_bytes(ni::pong));
      send(pong.bytes());
    } else if (text.starts_with(ni::error_magic) || text.starts_with("NI_RTERR")) {
      const std::size_t magic_offset = std::min(text.find(ni::error_magic), text.size());
      const std::string reason = ni::parse_error(payload.subspan(magic_offset)).message;
      fail(is_connection_limit_message(reason) ? Cause::Busy : Cause::Lost, "reported an error",
           sanitize_message(reason));
    } else if (text.starts_with("**DPTMMSG**")) {
      fail(Cause::Unsupported, "answered as SAP GUI's port 32NN", "",
           "use the gateway's port 33NN, or the message server's port, usually 36NN (NN is the instance "
           "number)");
    } else if (text != ni::pong) {
      return payload;
    }
  }
}

void Channel::throw_socket_error(const std::system_error& error) const {
  if (error.code() != std::errc::timed_out || std::chrono::steady_clock::now() < wait_.deadline) {
    fail(Cause::Lost, "was cut off", error.code().message());
  }
  fail_after_timeout(timeout_);
}

}  // namespace spile::rfc::native
