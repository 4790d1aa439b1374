#pragma once

#include <deque>

#include "common/buffer.hpp"
#include "targets/file/decompressor.hpp"
#include "targets/file/ipc/message.hpp"

namespace spile::ipc {

/// Reads and decompresses the buffers in the body of one RecordBatch table. Throws FormatError.
class BodyReader {
 public:
  /// With `reads_whole_body`, it reads `file` once, and otherwise once for each buffer.
  BodyReader(const InputFile& file, BufferRange body, const FlatTable& batch, bool reads_whole_body);

  /// `range` is relative to the body. The result is aligned, and valid while get_owner() is.
  std::string_view read_buffer(BufferRange range);
  std::shared_ptr<const void> get_owner() const { return memory_; }

 private:
  std::string_view read_stored(BufferRange range);
  std::string_view decompress_buffer(std::string_view stored);

  const InputFile& file_;
  BufferRange body_;
  std::unique_ptr<Decompressor> decompressor_;
  std::shared_ptr<std::deque<Buffer>> memory_ = std::make_shared<std::deque<Buffer>>();
  std::deque<Buffer> compressed_memory_;
  std::optional<std::string_view> whole_body_;
};

}  // namespace spile::ipc
