#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/buffer.hpp"

namespace spile::rfc::native {

using Bytes = std::span<const std::uint8_t>;

/// Throws ConnectionError with the cause Protocol.
[[noreturn]] void throw_protocol_error(std::string_view what);

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Decodes a header field: up to its first NUL, without trailing spaces.
std::string_view decode_padded_field(Bytes bytes);

/// Both return UTF-8.
std::string from_utf16(Bytes bytes);
std::string from_latin1(Bytes bytes);

/// Bounds-checked big-endian reader. Calls throw_protocol_error() instead of reading past the end.
class Cursor {
 public:
  explicit Cursor(Bytes bytes) : rest_(bytes) {}

  Bytes take(std::size_t count) {
    if (count > rest_.size()) throw_protocol_error("a record ends early");
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  Cursor& skip(std::size_t count) {
    take(count);
    return *this;
  }
  std::uint8_t u8() { return take(1)[0]; }
  std::uint16_t u16() {
    const Bytes b = take(2);
    return b[0] << 8 | b[1];
  }
  std::uint32_t u32() {
    const std::uint32_t high = u16();
    return high << 16 | u16();
  }

  Bytes rest() const { return rest_; }
  bool empty() const { return rest_.empty(); }

 private:
  Bytes rest_;
};

/// Appends to a buffer. Big-endian.
class Writer {
 public:
  explicit Writer(Buffer& out) : out_(out) {}

  Writer& u8(std::uint8_t value) { return bytes({&value, 1}); }
  Writer& u16(std::uint16_t value) { return u8(value >> 8).u8(value); }
  Writer& u32(std::uint32_t value) { return u16(value >> 16).u16(value); }
  Writer& bytes(Bytes value) {
    out_.append(value.data(), value.size());
    return *this;
  }
  Writer& text(std::string_view value) { return bytes(as_bytes(value)); }
  Writer& fill(std::size_t count, char filler = 0) {
    std::memset(out_.extend(count), filler, count);
    return *this;
  }
  /// Writes exactly `width` bytes: `value`, truncated or padded with `filler`.
  Writer& write_padded(std::string_view value, std::size_t width, char filler = ' ') {
    value = value.substr(0, width);
    return text(value).fill(width - value.size(), filler);
  }

 private:
  Buffer& out_;
};

}  // namespace spile::rfc::native
