#include "rfc/snc/session.hpp"

#include <fmt/format.h>

#include "rfc/failure.hpp"

namespace spile::rfc::snc {
namespace {

using Cause = ConnectionError::Cause;

[[noreturn]] void throw_rejected_frame(std::string_view reason) {
  throw ConnectionError(Cause::Protocol,
                        {fmt::format("an SNC frame failed verification: {}", sanitize_message(reason)),
                         "the data was changed on its way; have the network path checked"});
}

[[noreturn]] void throw_context_failure(const platform::GssError& error) {
  throw ConnectionError(error.is_expired ? Cause::Lost : Cause::Unsupported,
                        {.problem = "the SNC context failed: " + sanitize_message(error.what())});
}

}  // namespace

Level get_frame_level(FrameType type) {
  if (type == FrameType::Open) return Level::Authentication;
  if (type == FrameType::Signed) return Level::Integrity;
  if (type == FrameType::Sealed) return Level::Privacy;
  native::throw_protocol_error(
      fmt::format("an SNC frame of type {} is no data frame", static_cast<int>(type)));
}

void Session::protect(Buffer& out, Bytes fragment) try {
  if (level_ == Level::Privacy) {
    Frame{.type = FrameType::Sealed, .mechanism_id = mechanism_id_, .token = context_->wrap(fragment).bytes}
        .write(out);
  } else if (level_ == Level::Integrity) {
    Frame{.type = FrameType::Signed,
          .mechanism_id = mechanism_id_,
          .token = context_->get_mic(fragment).bytes,
          .data = fragment}
        .write(out);
  } else {
    Frame{.type = FrameType::Open, .mechanism_id = mechanism_id_, .data = fragment}.write(out);
  }
} catch (const platform::GssError& error) {
  throw_context_failure(error);
}

Bytes Session::unprotect(const Frame& frame) try {
  const Level level = get_frame_level(frame.type);
  if (level < level_) throw_rejected_frame("it has less protection than was agreed");
  if (level == Level::Integrity) context_->verify_mic(frame.data, frame.token);
  if (level != Level::Privacy) return frame.data;
  unwrapped_ = context_->unwrap(frame.token);
  return unwrapped_.bytes;
} catch (const platform::GssError& error) {
  if (error.is_expired) throw_context_failure(error);
  throw_rejected_frame(error.what());
}

}  // namespace spile::rfc::snc
