#include "targets/file/parquet/compressor.hpp"

#include <libdeflate.h>
#include <snappy-c.h>
#include <zstd.h>

#include "spile/error.hpp"
#include "targets/file/encoder.hpp"

namespace spile::pages {
namespace {

constexpr int compression_level = 1;

}  // namespace

PageCompressor::PageCompressor(Compression codec)
    : codec_(codec),
      zstd_(codec == Compression::Zstd ? ZSTD_createCCtx() : nullptr, ZSTD_freeCCtx),
      gzip_(codec == Compression::Gzip ? libdeflate_alloc_compressor(compression_level) : nullptr,
            libdeflate_free_compressor) {
  if ((codec == Compression::Zstd && !zstd_) || (codec == Compression::Gzip && !gzip_))
    throw std::bad_alloc();
}

std::size_t PageCompressor::compress_to_scratch(const Buffer& page) {
  if (zstd_) {
    scratch_.resize(ZSTD_compressBound(page.size()));
    const std::size_t size = ZSTD_compressCCtx(zstd_.get(), scratch_.data(), scratch_.size(), page.data(),
                                               page.size(), compression_level);
    return ZSTD_isError(size) != 0 ? 0 : size;
  }
  if (gzip_) {
    scratch_.resize(libdeflate_gzip_compress_bound(gzip_.get(), page.size()));
    return libdeflate_gzip_compress(gzip_.get(), page.data(), page.size(), scratch_.data(), scratch_.size());
  }
  std::size_t size = snappy_max_compressed_length(page.size());
  scratch_.resize(size);
  return snappy_compress(page.data<char>(), page.size(), scratch_.data<char>(), &size) == SNAPPY_OK ? size
                                                                                                    : 0;
}

std::string PageCompressor::compress(const Buffer& page) {
  std::string_view result(page.data<char>(), page.size());
  if (codec_ != Compression::None) {
    const std::size_t size = compress_to_scratch(page);
    if (size == 0) throw TargetError({.problem = "cannot compress a Parquet page"});
    result = {scratch_.data<char>(), size};
  }
  byte_count_ += result.size();
  return std::string(result);
}

}  // namespace spile::pages
