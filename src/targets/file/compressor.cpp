#include "targets/file/compressor.hpp"

#include <zstd.h>

#include "platform/gzip.hpp"
#include "spile/error.hpp"
#include "targets/rows/lines.hpp"

namespace spile {
namespace {

class NoCompressor final : public Compressor {
 public:
  std::string_view compress_chunk(std::string_view text, bool /*is_last*/) override { return text; }
};

/// Writes one gzip member, since some readers silently stop after the first.
class GzipCompressor final : public Compressor {
 public:
  std::string_view compress_chunk(std::string_view text, bool is_last) override {
    return encoder_.compress(text, is_last);
  }

 private:
  platform::GzipEncoder encoder_;
};

/// Each chunk is a frame of its own.
class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() {
    if (!context_) throw std::bad_alloc();
  }

  std::string_view compress_chunk(std::string_view text, bool /*is_last*/) override {
    output_.resize(ZSTD_compressBound(text.size()));
    const auto size =
        ZSTD_compressCCtx(context_.get(), output_.data(), output_.size(), text.data(), text.size(), 1);
    if (ZSTD_isError(size) != 0) throw TargetError({.problem = ZSTD_getErrorName(size)});
    output_.resize(size);
    return as_string_view(output_);
  }

 private:
  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  Buffer output_;
};

}  // namespace

std::unique_ptr<Compressor> make_compressor(Compression compression) {
  if (compression == Compression::Gzip) return std::make_unique<GzipCompressor>();
  if (compression == Compression::Zstd) return std::make_unique<ZstdCompressor>();
  return std::make_unique<NoCompressor>();
}

}  // namespace spile
