#pragma once

#include <functional>

#include "targets/file/ipc/batch_encoder.hpp"

namespace spile::ipc {

enum class Container { Stream, File };

/// Writes an Arrow IPC stream or file. It writes nothing before the first batch or finish().
class Writer {
 public:
  using WriteBytes = std::function<void(std::string_view)>;

  Writer(RecordLayout layout, Container container, BodyCompression compression, WriteBytes write_bytes);

  /// Writes one record batch with the rows of all `parts`.
  void write_batch(std::span<const RecordBatch> parts);
  /// Writes the end-of-stream marker, and the footer of a file.
  void finish();
  std::int64_t get_written_bytes() const { return written_bytes_; }

 private:
  void write_schema_once();
  void write(std::string_view bytes);

  RecordLayout layout_;
  Container container_;
  WriteBytes write_bytes_;
  BatchEncoder encoder_;
  std::vector<Block> blocks_;
  std::int64_t written_bytes_ = 0;
};

}  // namespace spile::ipc
