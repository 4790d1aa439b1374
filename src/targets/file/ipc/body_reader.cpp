#include "targets/file/ipc/body_reader.hpp"

#include <fmt/format.h>

#include "targets/file/format_error.hpp"

namespace spile::ipc {
namespace {

std::unique_ptr<Decompressor> make_decompressor(const FlatTable& batch) {
  const auto compression = batch.find_table(batch_slot::compression);
  if (!compression) return nullptr;
  const auto codec = compression->get_scalar<BufferCodec>(compression_slot::codec);
  const int method = compression->get_scalar<std::uint8_t>(compression_slot::method);
  if (method == 0 && codec == BufferCodec::Lz4Frame) return make_lz4_frame_decompressor();
  if (method == 0 && codec == BufferCodec::Zstd) return make_zstd_decompressor();
  throw FormatError(
      fmt::format("Arrow compression codec {} with method {} is not supported, only LZ4 and zstd",
                  static_cast<int>(codec), method));
}

std::string_view get_bytes(const Buffer& buffer) { return {buffer.data<char>(), buffer.size()}; }

}  // namespace

BodyReader::BodyReader(const InputFile& file, BufferRange body, const FlatTable& batch, bool reads_whole_body)
    : file_(file), body_(body), decompressor_(make_decompressor(batch)) {
  if (reads_whole_body) whole_body_ = read_stored({0, body.size});
}

std::string_view BodyReader::read_buffer(BufferRange range) {
  // Readers of a column may access the slack after any buffer.
  alignas(Buffer::slack) static constexpr char empty_buffer[Buffer::slack]{};
  if (range.size == 0) return {empty_buffer, empty_buffer};
  if (range.offset < 0 || range.size < 0 || range.size > body_.size - range.offset ||
      range.offset % alignment != 0) {
    throw FormatError(
        fmt::format("a buffer of {} bytes at offset {} is misaligned or outside a body of {} bytes",
                    range.size, range.offset, body_.size));
  }
  const std::string_view stored =
      whole_body_ ? whole_body_->substr(range.offset, range.size) : read_stored(range);
  return decompressor_ ? decompress_buffer(stored) : stored;
}

std::string_view BodyReader::read_stored(BufferRange range) {
  Buffer& buffer = (decompressor_ ? compressed_memory_ : *memory_).emplace_back();
  buffer.resize(range.size);
  file_.read_at(body_.offset + range.offset, {buffer.data<char>(), buffer.size()});
  return get_bytes(buffer);
}

std::string_view BodyReader::decompress_buffer(std::string_view stored) {
  const auto declared_bytes = load_value<std::int64_t>(stored, 0);
  stored.remove_prefix(sizeof declared_bytes);
  Buffer& buffer = memory_->emplace_back();
  buffer.reserve(0);
  if (declared_bytes == uncompressed_marker) {
    buffer.append(stored.data(), stored.size());
    return get_bytes(buffer);
  }
  // A damaged length must not size the buffer, so it grows with the output. The extra byte detects excess.
  std::int64_t size = 0;
  for (std::int64_t step = 256 * std::ssize(stored) + 1; size <= declared_bytes; step = size) {
    const std::size_t requested_bytes = std::min(step - 1, declared_bytes - size) + 1;
    buffer.resize(size + requested_bytes);
    const std::size_t output_bytes =
        decompressor_->decompress(stored, {buffer.data<char>() + size, requested_bytes});
    size += static_cast<std::int64_t>(output_bytes);
    if (output_bytes < requested_bytes) break;
  }
  if (size != declared_bytes || !decompressor_->is_at_frame_end())
    throw FormatError(fmt::format("a compressed buffer does not hold the declared {} bytes", declared_bytes));
  buffer.resize(size);
  return get_bytes(buffer);
}

}  // namespace spile::ipc
