#pragma once

#include "targets/file/ipc/message.hpp"
#include "targets/rows/record_batch.hpp"

namespace spile::ipc {

enum class BodyCompression { None, Lz4Frame };

/// Encodes RecordBatch messages, and reuses its memory for them.
class BatchEncoder {
 public:
  struct Result {
    std::string metadata;
    std::string_view body;  ///< valid until the next call
  };

  explicit BatchEncoder(BodyCompression compression) : compression_(compression) {}

  /// One message with the rows of all `parts`.
  Result encode_batch(const RecordLayout& layout, std::span<const RecordBatch> parts);

 private:
  /// Compresses and pads the buffer that starts at `offset` of the body.
  BufferRange finish_buffer(std::size_t offset);

  BodyCompression compression_;
  Buffer body_;
  Buffer compressed_;
};

}  // namespace spile::ipc
