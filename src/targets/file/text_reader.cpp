#include "targets/file/text_reader.hpp"

#include "targets/file/format_error.hpp"

namespace spile {
namespace {

constexpr std::size_t block_bytes = 2 << 20;
constexpr std::size_t max_window_bytes = 1 << 30;

}  // namespace

TextReader::TextReader(std::shared_ptr<InputFile> file, Compression compression) : file_(std::move(file)) {
  if (compression != Compression::None)
    decompressor_ = compression == Compression::Gzip ? make_gzip_decompressor() : make_zstd_decompressor();
  append_sentinel();
}

bool TextReader::extend_window() {
  if (is_at_end_) return false;
  const std::size_t kept_bytes = get_window().size();
  if (kept_bytes >= max_window_bytes) throw FormatError("a row is longer than 1 GB");
  std::memmove(text_.data(), text_.data() + std::exchange(start_, 0), kept_bytes);
  const std::size_t requested_bytes =
      std::min(std::max(block_bytes, kept_bytes), max_window_bytes - kept_bytes);
  text_.resize(kept_bytes + requested_bytes);
  const std::size_t read_bytes = read_text({text_.data<char>() + kept_bytes, requested_bytes});
  text_.resize(kept_bytes + read_bytes);
  is_at_end_ = read_bytes < requested_bytes;
  if (is_at_end_) text_.append("\n", 1);
  append_sentinel();
  return true;
}

bool TextReader::consume_byte_order_mark() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  extend_window();
  if (!get_window().starts_with(byte_order_mark)) return false;
  consume_prefix(byte_order_mark.size());
  return true;
}

std::size_t TextReader::read_text(std::span<char> output) {
  if (!decompressor_) return read_stored(output);
  std::size_t size = 0;
  while ((size += decompressor_->decompress(unconsumed_, output.subspan(size))) < output.size()) {
    compressed_.resize(block_bytes);
    unconsumed_ = {compressed_.data<char>(), read_stored({compressed_.data<char>(), block_bytes})};
    if (!unconsumed_.empty()) continue;
    if (!decompressor_->is_at_frame_end()) throw FormatError("its compressed data is truncated");
    break;
  }
  return size;
}

std::size_t TextReader::read_stored(std::span<char> output) {
  const std::int64_t size = std::min<std::int64_t>(std::ssize(output), file_->get_size() - file_offset_);
  file_->read_at(std::exchange(file_offset_, file_offset_ + size), output.first(size));
  return size;
}

void TextReader::append_sentinel() {
  static_assert(sentinel_bytes <= Buffer::slack);
  std::memset(text_.extend(0), '\n', sentinel_bytes);
}

}  // namespace spile
