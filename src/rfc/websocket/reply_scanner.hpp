#pragma once

#include "rfc/native/bytes.hpp"

namespace spile::rfc::websocket {

/// Finds the end of one reply while it arrives. WebSocket RFC has no header that marks it, and nothing
/// guarantees that a reply is a single WebSocket message.
class ReplyScanner {
 public:
  /// `received` is all bytes so far. Returns whether they include the end record. Throws ConnectionError if
  /// they are not records.
  bool is_complete(native::Bytes received);

 private:
  std::size_t offset_ = 0;  ///< of the first incomplete record
};

}  // namespace spile::rfc::websocket
