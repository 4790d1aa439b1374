#pragma once

#include <optional>
#include <system_error>

#include "platform/socket.hpp"
#include "rfc/native/bytes.hpp"
#include "rfc/native/route.hpp"
#include "rfc/step_context.hpp"

namespace spile::rfc::native {

/// Sends and receives NI messages, directly or through routers. Throws Cancelled, or a ConnectionError that
/// names the peer and the current step.
class Channel : public StepContext {
 public:
  Channel(const ConnectionParams& params, std::span<const Hop> routers, const Hop& target,
          const std::stop_token& stop);

  /// Starts a step with a deadline `timeout` from now. `step` is the phrase after "while" in error messages.
  void begin_step(std::string step, std::chrono::milliseconds timeout, std::stop_token stop);
  /// Restarts the timeout. Call it when the peer has made progress.
  void reset_deadline() { wait_.deadline = std::chrono::steady_clock::now() + timeout_; }

  const platform::WaitContext& get_wait() const { return wait_; }

  /// Sends complete frames. The trace receives `redacted_frames`, a copy without secrets.
  void send(Bytes frames, Bytes redacted_frames);
  void send(Bytes frames) { send(frames, frames); }

  /// Returns the next payload other than a ping or pong. It is valid until the next call.
  Bytes receive();

  /// False after a partial send, when the peer would misparse any further data.
  bool is_at_frame_boundary() const { return at_frame_boundary_; }

 private:
  void request_route(std::span<const Hop> routers, const Hop& target);
  Bytes receive_frame();
  void fill_buffer(std::size_t count);
  [[noreturn]] void throw_socket_error(const std::system_error& error) const;

  std::chrono::milliseconds timeout_{};
  platform::WaitContext wait_;
  std::optional<platform::Socket> socket_;
  Buffer received_;
  std::size_t consumed_ = 0;
  bool at_frame_boundary_ = true;
};

}  // namespace spile::rfc::native
