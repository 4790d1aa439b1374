#include "platform/gzip.hpp"

#include <isa-l/igzip_lib.h>

#include <cstdint>

#include <vector>

#include "spile/error.hpp"

namespace spile::platform {

struct GzipEncoder::Stream : isal_zstream {
  std::vector<std::uint8_t> work_memory = std::vector<std::uint8_t>(ISAL_DEF_LVL2_DEFAULT);
};

GzipEncoder::GzipEncoder() : stream_(std::make_unique<Stream>()) {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->flush = SYNC_FLUSH;
  stream_->level = 2;
  stream_->level_buf = stream_->work_memory.data();
  stream_->level_buf_size = stream_->work_memory.size();
}

GzipEncoder::~GzipEncoder() = default;

std::string_view GzipEncoder::compress(std::string_view text, bool is_last) {
  constexpr std::size_t output_step = 256 << 10;
  stream_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  stream_->avail_in = text.size();
  stream_->end_of_stream = is_last ? 1 : 0;
  std::size_t size = 0;
  do {
    output_.resize(std::max(output_.size(), size + output_step));
    stream_->next_out = reinterpret_cast<std::uint8_t*>(output_.data() + size);
    stream_->avail_out = output_step;
    if (isal_deflate(stream_.get()) != COMP_OK) throw TargetError({.problem = "gzip compression failed"});
    size += output_step - stream_->avail_out;
  } while (is_last ? stream_->internal_state.state != ZSTATE_END
                   : stream_->avail_in > 0 || stream_->avail_out == 0);
  return {output_.data(), size};
}

}  // namespace spile::platform
