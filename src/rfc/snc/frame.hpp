#pragma once

#include "rfc/native/bytes.hpp"

/// SNC: RFC messages inside frames that a GSS-API library protects.
namespace spile::rfc::snc {

using native::Bytes;

enum class Level : std::uint8_t { Authentication = 1, Integrity = 2, Privacy = 3 };

/// What one side of a handshake announces.
struct Levels {
  Level minimum = Level::Privacy;
  Level maximum = Level::Privacy;
  Level used = Level::Privacy;

  std::uint16_t encode() const;
  /// Throws ConnectionError unless the levels are valid and in order.
  static Levels decode(std::uint16_t flags);
};

enum class FrameType : std::uint8_t {
  Init = 2,
  Accept = 4,
  AcceptAck = 5,  ///< answers a last Init, to which the server has no token
  AcceptFailed = 6,
  Open = 7,
  Signed = 8,
  Sealed = 9,
};

struct Frame {
  static constexpr std::size_t header_size = 24;

  FrameType type = FrameType::Init;
  std::uint16_t mechanism_id = 0;
  std::uint16_t flags = 0;  ///< encoded Levels in a handshake
  Bytes extension;
  Bytes token;
  Bytes data;

  /// The result points into `body`, in which more may follow the frame. Throws ConnectionError.
  static Frame parse(Bytes body);
  void write(Buffer& out) const;
};

bool is_frame(Bytes body);

}  // namespace spile::rfc::snc
