#pragma once

// Readers of Arrow IPC. `operation` names the file in a TargetError, as in "read a.arrow". They throw
// UsageError for a column that is not flat.

#include "targets/file/ipc/batch_decoder.hpp"

namespace spile::ipc {

/// Random access to the batches of an Arrow file. Thread-safe.
class FileReader {
 public:
  FileReader(std::shared_ptr<InputFile> file, std::string operation);

  const RecordLayout& get_layout() const { return decoder_->get_layout(); }
  std::size_t get_batch_count() const { return blocks_.size(); }
  RecordBatch read_batch(std::size_t batch_index) const;
  /// Reads only the buffers of the columns at `indices`, which may be none.
  RecordBatch read_columns(std::size_t batch_index, std::span<const int> indices) const;

 private:
  Message read_block(const Block& block) const;

  std::shared_ptr<InputFile> file_;
  std::string operation_;
  std::unique_ptr<BatchDecoder> decoder_;
  std::vector<Block> blocks_;
};

std::unique_ptr<RowSource> read_file_rows(std::shared_ptr<InputFile> file, std::string operation);

/// The stream in the first `size` bytes of `file`. It needs no end-of-stream marker.
std::unique_ptr<RowSource> read_stream_rows(std::shared_ptr<InputFile> file, std::int64_t size,
                                            const std::string& operation);

}  // namespace spile::ipc
