#include "platform/gzip.hpp"

#include <zlib.h>

#include "spile/error.hpp"

namespace spile::platform {

struct GzipEncoder::Stream : z_stream {};

GzipEncoder::GzipEncoder() : stream_(std::make_unique<Stream>()) {
  constexpr int gzip_window_bits = MAX_WBITS + 16;
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
}

GzipEncoder::~GzipEncoder() { deflateEnd(stream_.get()); }

std::string_view GzipEncoder::compress(std::string_view text, bool is_last) {
  constexpr std::size_t max_flush_bytes = 64;
  output_.resize(std::max(output_.size(), deflateBound(stream_.get(), text.size()) + max_flush_bytes));
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream_->avail_in = text.size();
  stream_->next_out = reinterpret_cast<Bytef*>(output_.data());
  stream_->avail_out = output_.size();
  if (deflate(stream_.get(), is_last ? Z_FINISH : Z_SYNC_FLUSH) == Z_STREAM_ERROR || stream_->avail_out == 0)
    throw TargetError({.problem = "gzip compression failed"});
  return {output_.data(), output_.size() - stream_->avail_out};
}

}  // namespace spile::platform
