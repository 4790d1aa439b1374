#pragma once

#include "rfc/connection_params.hpp"
#include "spile/error.hpp"

namespace spile::rfc {

/// The peer and the current step of one connection, which its errors and its trace entries name.
class StepContext {
 public:
  StepContext(const ConnectionParams& params, std::string peer);

  const std::string& peer() const { return peer_; }
  void set_peer(std::string peer) { peer_ = std::move(peer); }

  /// `step` is the phrase after "while" in error messages.
  void set_step(std::string step);

  /// As Trace::write() and Trace::write_outline(). `bytes` must hold no secret.
  void write_trace(std::string_view event, std::span<const std::uint8_t> bytes = {},
                   Outliner outline = nullptr) const;
  void write_outline(std::string_view event, std::span<const std::uint8_t> bytes, Outliner outline) const;

  /// "PEER `what` while STEP: `reason`".
  std::string format_problem(std::string_view what, std::string_view reason) const;

  /// Throws ConnectionError with the message of format_problem().
  [[noreturn]] void fail(ConnectionError::Cause cause, std::string_view what, std::string_view reason = "",
                         std::string remedy = "") const;
  [[noreturn]] void fail_after_timeout(std::chrono::milliseconds timeout) const;

  /// Runs `action`, and adds the peer and the step to any protocol error that it throws.
  template <class Action>
  auto with_error_context(Action action) const {
    try {
      return action();
    } catch (const ConnectionError& error) {
      if (error.cause() != ConnectionError::Cause::Protocol) throw;
      throw ConnectionError(error.cause(),
                            {error.problem() + " (" + peer_ + ", while " + step_ + ")", error.remedy()});
    }
  }

 private:
  std::shared_ptr<Trace> trace_;
  int trace_id_;
  std::string peer_;
  std::string step_;
};

}  // namespace spile::rfc
