#pragma once

#include "sandbox/net/messages.hpp"

namespace spile::sandbox {

enum class ReplyMode { Normal, CloseAfterReply, Truncate };

/// The logon and the calls of one client, over classic RFC or WebSocket RFC.
class RfcSession {
 public:
  struct Response {
    Bytes reply;  ///< valid until the next request
    ReplyMode mode;
  };

  RfcSession(System& system, Session session) : system_(system), session_(std::move(session)) {}

  /// Lets `user`, whom the transport has authenticated, log on without a password.
  void set_authenticated_user(std::string user) { authenticated_user_ = std::move(user); }

  /// `wait` sleeps during a call, and throws Cancelled to end it. A malformed `message` throws
  /// ConnectionError.
  Response serve(Bytes message, const std::function<void(std::chrono::nanoseconds)>& wait);

 private:
  bool log_on(const Request& request);

  System& system_;
  Session session_;
  std::optional<std::string> authenticated_user_;
  bool is_logged_on_ = false;
  Buffer reply_;
};

}  // namespace spile::sandbox
