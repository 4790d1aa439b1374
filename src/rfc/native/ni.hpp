#pragma once

#include "rfc/native/bytes.hpp"

/// NI, the framing under all of SAP's protocols: a length of four bytes, then that much payload.
namespace spile::rfc::native::ni {

inline constexpr std::size_t prefix_size = 4;
inline constexpr std::size_t max_payload = std::size_t{1} << 20;  ///< real records stay under 64 KiB

inline constexpr std::string_view ping{"NI_PING\0", 8};
inline constexpr std::string_view pong{"NI_PONG\0", 8};
inline constexpr std::string_view error_magic = "*ERR*";

/// Returns the payload length from the four-byte prefix. Throws ConnectionError above max_payload.
std::size_t parse_payload_size(Bytes prefix);

/// Appends a whole frame.
void write(Buffer& out, Bytes payload);

/// Appends a frame incrementally: call start = begin(out), write the payload, then call end(out, start).
std::size_t begin(Buffer& out);
void end(Buffer& out, std::size_t start);

/// The error report of a gateway or router, which starts with error_magic.
struct ErrorText {
  std::string message;
  int code = 0;
};
ErrorText parse_error(Bytes text);

}  // namespace spile::rfc::native::ni
