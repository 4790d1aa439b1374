#include "rfc/websocket/reply_scanner.hpp"

#include "rfc/native/tags.hpp"

namespace spile::rfc::websocket {

bool ReplyScanner::is_complete(native::Bytes received) {
  for (native::TagReader in(received.subspan(offset_)); in.has_whole_record();) {
    if (in.next().tag == native::Tag::End) return true;
    offset_ = received.size() - in.rest().size();
  }
  return false;
}

}  // namespace spile::rfc::websocket
