#pragma once

#include <memory>
#include <string>

#include "common/buffer.hpp"

struct ZSTD_CCtx_s;
struct libdeflate_compressor;

namespace spile {
enum class Compression;
}

namespace spile::pages {

/// Use it from one thread at a time. Throws TargetError.
class PageCompressor {
 public:
  explicit PageCompressor(Compression codec);

  std::string compress(const Buffer& page);
  /// The total size of the results since reset_byte_count().
  std::size_t get_byte_count() const { return byte_count_; }
  void reset_byte_count() { byte_count_ = 0; }

 private:
  /// Returns the size in `scratch_`, or 0 on failure.
  std::size_t compress_to_scratch(const Buffer& page);

  Compression codec_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> gzip_;
  Buffer scratch_;
  std::size_t byte_count_ = 0;
};

}  // namespace spile::pages
