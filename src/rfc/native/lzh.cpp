#include "rfc/native/lzh.hpp"

#include <libdeflate.h>

#include <bit>
#include <memory>

#include "rfc/native/bytes.hpp"
#include "spile/error.hpp"

namespace spile::rfc::native {
namespace {

constexpr std::size_t lzh_header_size = 8;
constexpr std::size_t max_deflate_ratio = 1032;
constexpr std::uint8_t lzh = 2;

/// Drops the first `bits` bits, least significant first.
void shift_right(std::span<std::uint8_t> bytes, unsigned bits) {
  std::size_t at = 0;
  for (; at + 8 < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], 8);
    word = word >> bits | std::uint64_t{bytes[at + 8]} << (64 - bits);
    std::memcpy(&bytes[at], &word, 8);
  }
  for (; at < bytes.size(); ++at) {
    bytes[at] = bytes[at] >> bits | (at + 1 < bytes.size() ? bytes[at + 1] << (8 - bits) : 0);
  }
}

}  // namespace

std::size_t get_inflated_size(Bytes stream) {
  Cursor in(stream);
  const std::size_t size = std::byteswap(in.u32());
  const std::uint8_t algorithm = in.u8() & 15;
  if (in.u16() != 0x1f9d || in.skip(1).empty()) throw_protocol_error("a compressed table has no header");
  if (algorithm != lzh) {
    throw ConnectionError(ConnectionError::Cause::Unsupported,
                          {.problem = "SAP compressed a table with another algorithm than LZH",
                           .remedy = "add no_compression=1 to the connection"});
  }
  if (size / max_deflate_ratio > stream.size())
    throw_protocol_error("a compressed table is too short for its size");
  return size;
}

// LZH is DEFLATE after a prefix: two bits hold the number (0 to 3) of padding bits that follow them.
void inflate(std::span<std::uint8_t> stream, std::span<std::uint8_t> out) {
  if (get_inflated_size(stream) != out.size())
    throw_protocol_error("a compressed table differs in size from its rows");
  const auto bits = stream.subspan(lzh_header_size);
  shift_right(bits, 2 + (bits[0] & 3));
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  if (libdeflate_deflate_decompress(decompressor.get(), bits.data(), bits.size(), out.data(), out.size(),
                                    nullptr) != LIBDEFLATE_SUCCESS) {
    throw_protocol_error("a compressed table does not inflate to its size");
  }
}

}  // namespace spile::rfc::native
