#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "targets/file/format_error.hpp"

namespace spile::pages {

using Bytes = std::span<const std::uint8_t>;

inline Bytes to_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view to_string_view(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
T load_unaligned(const std::uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_malformed(const char* problem) {
  throw FormatError(std::string("malformed Parquet file: ") + problem);
}

inline void require_valid(bool is_valid, const char* problem) {
  if (!is_valid) throw_malformed(problem);
}

/// Returns `function()`, and adds `operation`, which names the file, to the message of a FormatError.
decltype(auto) translate_format_errors(const std::string& operation, const auto& function) {
  try {
    return function();
  } catch (const FormatError& error) {
    error.throw_for(operation);
  }
}

/// Reads bytes from the front. Throws FormatError at their end.
class ByteCursor {
 public:
  explicit ByteCursor(Bytes bytes = {}) : bytes_(bytes) {}

  Bytes get_remaining() const { return bytes_; }

  Bytes read_bytes(std::uint64_t count) {
    require_valid(count <= bytes_.size(), "a length exceeds the remaining bytes");
    return std::exchange(bytes_, bytes_.subspan(count)).first(count);
  }
  template <class T>
  T read_number() {
    return load_unaligned<T>(read_bytes(sizeof(T)).data());
  }
  /// Bytes after their 32-bit length.
  Bytes read_length_prefixed() { return read_bytes(read_number<std::uint32_t>()); }

  std::uint64_t read_varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = read_number<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw_malformed("a varint exceeds 64 bits");
  }
  std::int64_t read_zigzag() {
    const std::uint64_t value = read_varint();
    return static_cast<std::int64_t>(value >> 1 ^ -(value & 1));
  }

 private:
  Bytes bytes_;
};

}  // namespace spile::pages
