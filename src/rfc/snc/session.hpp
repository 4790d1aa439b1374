#pragma once

#include "platform/gss.hpp"
#include "rfc/snc/frame.hpp"

namespace spile::rfc::snc {

/// Protects and verifies the data frames of an established context. Its members throw ConnectionError.
class Session {
 public:
  Session(std::shared_ptr<platform::GssContext> context, std::uint16_t mechanism_id, Level level)
      : context_(std::move(context)), mechanism_id_(mechanism_id), level_(level) {}

  Level get_level() const { return level_; }

  /// Appends one frame.
  void protect(Buffer& out, Bytes fragment);

  /// Returns the content of `frame`, which is valid until the next call. The sender chooses a frame's type,
  /// so this rejects one below the level in use.
  Bytes unprotect(const Frame& frame);

 private:
  std::shared_ptr<platform::GssContext> context_;
  std::uint16_t mechanism_id_;
  Level level_;
  platform::GssBuffer unwrapped_;
};

/// The level that a data frame of `type` provides. Throws ConnectionError for other types.
Level get_frame_level(FrameType type);

}  // namespace spile::rfc::snc
