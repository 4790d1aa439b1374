#pragma once

#include <array>

#include "rfc/native/bytes.hpp"

namespace spile::rfc::native {

inline constexpr std::string_view unicode_code_page = "4103";  ///< UTF-16, little-endian

/// The first message to a gateway, whose response has the same format. The defaults are a client's.
struct Hello {
  static constexpr std::size_t size = 64;

  std::uint8_t version = 2;
  std::uint8_t type = 3;
  std::array<std::uint8_t, 4> address{127, 0, 0, 1};
  std::string program;
  std::string code_page = "1100";
  std::uint8_t gateway_flags = 0x06;  ///< 0x0f in the answer
  std::string host;
  std::uint8_t capabilities = 0xcb;  ///< 0xfb in the answer
  std::uint32_t return_code = 0;

  static Hello parse(Bytes payload);
  void write(Buffer& out) const;  ///< without the NI length
};

}  // namespace spile::rfc::native
