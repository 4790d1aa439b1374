#pragma once

#include <optional>

#include "rfc/connection.hpp"
#include "rfc/failure.hpp"
#include "rfc/native/appc.hpp"

namespace spile::rfc::snc {
class Session;
}  // namespace spile::rfc::snc

namespace spile::rfc::native {

/// Joins the records of one reply.
class ReplyAssembler {
 public:
  /// With `snc`, only data that it has verified becomes part of the message.
  void start(std::size_t max_reply_bytes, snc::Session* snc = nullptr);

  /// Appends `record` (without its NI length). Returns false for a keepalive, which is not part of the reply.
  bool add(Bytes record);

  bool complete() const { return complete_; }
  bool is_closed_by_peer() const { return header_.return_code != 0 || header_.sap_return_code != 0; }
  /// Set if the peer has closed the conversation without an RFC message. It may be empty.
  std::optional<std::string> find_disconnect_reason() const;
  const AppcHeader& last_header() const { return header_; }
  std::size_t wire_bytes() const { return wire_bytes_; }
  std::span<std::uint8_t> message() { return {message_.data(), message_.size()}; }

 private:
  Buffer message_;
  AppcHeader header_;
  snc::Session* snc_ = nullptr;
  std::optional<std::string> unverified_reason_;
  ResponseSizeLimit size_limit_{0};
  std::size_t wire_bytes_ = 0;
  bool complete_ = false;
};

/// The content of a reply other than its output parameters.
struct ReplyStatus {
  std::optional<ServerError::Details> failure;
  bool authenticated = false;  ///< logon replies only: the password was accepted
  SystemInfo system;           ///< logon replies only

  /// False after a dump or an abort, which ends the session in SAP.
  bool keeps_session() const {
    return !failure || failure->kind == ServerError::Kind::Exception || failure->name == no_authority_error;
  }
};

/// Overwrites `reply` with the outputs in `message`, which it modifies in place. Throws ConnectionError.
ReplyStatus decode_reply(std::span<std::uint8_t> message, const Call& call, Reply& reply);

/// Returns the reason from the body of a record that closes a conversation, or nullopt if the body is an RFC
/// message instead of plain text.
std::optional<std::string> parse_disconnect_reason(Bytes body);

}  // namespace spile::rfc::native
