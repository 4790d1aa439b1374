#include "targets/file/parquet/decompressor.hpp"

#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include <bit>

namespace spile::pages {
namespace {

/// No codec exceeds zstd, which stores a run of 128 KiB in 4 bytes.
constexpr std::size_t max_compression_ratio = 1 << 15;

/// Returns the size, which is negative on failure.
int decompress_lz4_block(Bytes input, std::span<char> out) {
  return LZ4_decompress_safe(reinterpret_cast<const char*>(input.data()), out.data(),
                             static_cast<int>(input.size()), static_cast<int>(out.size()));
}

/// A frame has its uncompressed size, and then blocks after their compressed sizes.
bool decompress_hadoop_lz4(Bytes input, std::span<char> out) {
  for (std::size_t frame_bytes = 0; !out.empty();) {
    if (input.size() < sizeof(std::uint32_t)) return false;
    const std::size_t length = std::byteswap(load_unaligned<std::uint32_t>(input.data()));
    input = input.subspan(sizeof(std::uint32_t));
    if (length > (frame_bytes == 0 ? out.size() : input.size())) return false;
    if (frame_bytes == 0) {
      frame_bytes = length;
      continue;
    }
    const int size = decompress_lz4_block(input.first(length), out.first(frame_bytes));
    if (size < 0) return false;
    input = input.subspan(length);
    out = out.subspan(size);
    frame_bytes -= size;
  }
  return true;
}

}  // namespace

PageDecompressor::PageDecompressor()
    : zstd_(nullptr, ZSTD_freeDCtx), gzip_(nullptr, libdeflate_free_decompressor) {}

void PageDecompressor::decompress(Codec codec, Bytes input, std::size_t size, Buffer& out) {
  require_valid(size <= input.size() * max_compression_ratio, "the uncompressed size of a page is too large");
  const std::span destination(reinterpret_cast<char*>(out.extend(size)), size);
  require_valid(size == 0 || try_decompress(codec, input, destination), "a page cannot be decompressed");
}

bool PageDecompressor::decompress_gzip(Bytes input, std::span<char> out) {
  if (!gzip_) gzip_.reset(libdeflate_alloc_decompressor());
  if (!gzip_) throw std::bad_alloc();
  while (!out.empty()) {  // a page may have several members
    std::size_t read_bytes = 0;
    std::size_t written_bytes = 0;
    if (libdeflate_gzip_decompress_ex(gzip_.get(), input.data(), input.size(), out.data(), out.size(),
                                      &read_bytes, &written_bytes) != LIBDEFLATE_SUCCESS)
      return false;
    input = input.subspan(read_bytes);
    out = out.subspan(written_bytes);
  }
  return true;
}

bool PageDecompressor::try_decompress(Codec codec, Bytes input, std::span<char> out) {
  switch (codec) {
    case Codec::Uncompressed:
      if (input.size() != out.size()) return false;
      std::memcpy(out.data(), input.data(), out.size());
      return true;
    case Codec::Snappy: {
      std::size_t size = out.size();
      return snappy_uncompress(reinterpret_cast<const char*>(input.data()), input.size(), out.data(),
                               &size) == SNAPPY_OK &&
             size == out.size();
    }
    case Codec::Gzip:
      return decompress_gzip(input, out);
    case Codec::Zstd:
      if (!zstd_) zstd_.reset(ZSTD_createDCtx());
      if (!zstd_) throw std::bad_alloc();
      return ZSTD_decompressDCtx(zstd_.get(), out.data(), out.size(), input.data(), input.size()) ==
             out.size();
    case Codec::Lz4:
      if (decompress_hadoop_lz4(input, out)) return true;
      [[fallthrough]];  // some writers use this number for raw blocks
    case Codec::Lz4Raw:
      return decompress_lz4_block(input, out) == std::ssize(out);
    default:
      throw FormatError("the Parquet codec " + get_name(codec) + " is not supported");
  }
}

}  // namespace spile::pages
