#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "spile/error.hpp"

/// Errors shared by all transports.
namespace spile::rfc {

inline constexpr std::string_view no_authority_error = "RFC_NO_AUTHORITY";

/// Throws AuthorizationError if the user may not call `function`, and otherwise ServerError.
[[noreturn]] void throw_server_error(std::string_view function, ServerError::Details details);

/// `hint` names another possible cause, after the usual remedy.
LogonError make_logon_error(std::string_view user_description, std::string_view reason,
                            std::string_view hint = "");

/// Throws ConnectionError (Busy) if `reason` reports a connection limit, and LogonError otherwise.
[[noreturn]] void throw_logon_error(std::string_view user_description, std::string_view reason,
                                    std::string_view hint = "");

/// `step` is the phrase after "while" in the message, such as "logging on".
[[noreturn]] void throw_timeout(std::string_view peer, std::string_view step,
                                std::chrono::milliseconds timeout);

/// Whether `reason` reports a connection limit. SAP has no error code for that, only message text.
bool is_connection_limit_message(std::string_view reason);

/// Converts text from a peer to one line without control characters, truncated to about 600 bytes.
std::string sanitize_message(std::string_view text);

/// Replaces each of `secrets` in `text` with ***.
std::string redact_values(std::string text, const std::vector<std::string>& secrets);

/// Tracks the remaining bytes of Call::max_reply_bytes.
class ResponseSizeLimit {
 public:
  explicit ResponseSizeLimit(std::size_t limit) : limit_(limit), remaining_(limit) {}

  /// Throws ConnectionError with the cause TooLarge.
  void consume(std::size_t bytes) {
    if (bytes > remaining_) throw_too_large();
    remaining_ -= bytes;
  }
  /// The same check for the encoded reply, with an allowance for framing and markup.
  void check_encoded_size(std::size_t bytes) const {
    if (bytes > envelope_bytes && (bytes - envelope_bytes) / 2 > limit_) throw_too_large();
  }

 private:
  static constexpr std::size_t envelope_bytes = std::size_t{64} << 10;

  [[noreturn]] void throw_too_large() const;

  std::size_t limit_;
  std::size_t remaining_;
};

}  // namespace spile::rfc
