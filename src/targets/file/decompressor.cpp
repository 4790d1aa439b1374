#include "targets/file/decompressor.hpp"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <limits>

#include "targets/file/format_error.hpp"

namespace spile {
namespace {

[[noreturn]] void throw_codec_error(const std::string& codec, const char* reason) {
  throw FormatError(codec + " decompression failed: " + reason);
}

class GzipDecompressor final : public Decompressor {
 public:
  GzipDecompressor() {
    constexpr int detect_header = 32;
    if (inflateInit2(&stream_, MAX_WBITS + detect_header) != Z_OK) throw std::bad_alloc();
  }

 private:
  Step run_step(std::string_view input, std::span<char> output) override {
    constexpr std::size_t max_bytes = std::numeric_limits<uInt>::max();
    const auto input_bytes = static_cast<uInt>(std::min(input.size(), max_bytes));
    const auto output_bytes = static_cast<uInt>(std::min(output.size(), max_bytes));
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = input_bytes;
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output_bytes;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw_codec_error("gzip", stream_.msg != nullptr ? stream_.msg : zError(status));
    const Step step{input_bytes - stream_.avail_in, output_bytes - stream_.avail_out, status == Z_STREAM_END};
    if (step.ends_frame) inflateReset(&stream_);
    return step;
  }

  z_stream stream_{};
  std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup_{&stream_, inflateEnd};
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor() {
    if (!context_) throw std::bad_alloc();
  }

 private:
  Step run_step(std::string_view input, std::span<char> output) override {
    ZSTD_inBuffer source{input.data(), input.size(), 0};
    ZSTD_outBuffer destination{output.data(), output.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &destination, &source);
    if (ZSTD_isError(result) != 0) throw_codec_error("zstd", ZSTD_getErrorName(result));
    return {source.pos, destination.pos, result == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Lz4FrameDecompressor final : public Decompressor {
 public:
  Lz4FrameDecompressor() {
    if (LZ4F_isError(LZ4F_createDecompressionContext(std::out_ptr(context_), LZ4F_VERSION)) != 0)
      throw std::bad_alloc();
  }

 private:
  Step run_step(std::string_view input, std::span<char> output) override {
    Step step{input.size(), output.size()};
    const std::size_t result = LZ4F_decompress(context_.get(), output.data(), &step.output_bytes,
                                               input.data(), &step.input_bytes, nullptr);
    if (LZ4F_isError(result) != 0) throw_codec_error("LZ4", LZ4F_getErrorName(result));
    step.ends_frame = result == 0;
    return step;
  }

  std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context_{
      nullptr, LZ4F_freeDecompressionContext};
};

}  // namespace

std::size_t Decompressor::decompress(std::string_view& input, std::span<char> output) {
  std::size_t output_bytes = 0;
  while (output_bytes < output.size() && !(input.empty() && is_at_frame_end_)) {
    const Step step = run_step(input, output.subspan(output_bytes));
    input.remove_prefix(step.input_bytes);
    output_bytes += step.output_bytes;
    is_at_frame_end_ = step.ends_frame;
    if (input.empty() && step.output_bytes == 0) break;
  }
  return output_bytes;
}

std::unique_ptr<Decompressor> make_gzip_decompressor() { return std::make_unique<GzipDecompressor>(); }
std::unique_ptr<Decompressor> make_zstd_decompressor() { return std::make_unique<ZstdDecompressor>(); }
std::unique_ptr<Decompressor> make_lz4_frame_decompressor() {
  return std::make_unique<Lz4FrameDecompressor>();
}

}  // namespace spile
