#pragma once

#include <memory>

#include "common/buffer.hpp"
#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/metadata.hpp"

struct ZSTD_DCtx_s;
struct libdeflate_decompressor;

namespace spile::pages {

/// Use it from one thread at a time.
class PageDecompressor {
 public:
  PageDecompressor();

  /// Appends exactly `size` bytes to `out`, or throws FormatError.
  void decompress(Codec codec, Bytes input, std::size_t size, Buffer& out);

 private:
  bool try_decompress(Codec codec, Bytes input, std::span<char> out);
  bool decompress_gzip(Bytes input, std::span<char> out);

  // Created on first use.
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> gzip_;
};

}  // namespace spile::pages
