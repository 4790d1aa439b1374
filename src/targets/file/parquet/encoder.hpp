#pragma once

#include <atomic>

#include "targets/file/parquet/file_writer.hpp"
#include "targets/serial_executor.hpp"

namespace spile {

/// The memory that the encoders of several open files share.
struct EncoderMemory {
  int file_count = 1;
  std::atomic<std::size_t> row_group_bytes = 0;
};

/// Divides rows into row groups, and encodes them on a thread of its own.
class ParquetEncoder final : public Encoder {
 public:
  ParquetEncoder(RecordLayout layout, Output& output, Compression codec,
                 std::shared_ptr<EncoderMemory> memory = std::make_shared<EncoderMemory>());

  void write(const RecordBatch& rows) override;
  void finish() override;
  /// After finish().
  const ParquetFileWriter& get_writer() const { return writer_; }

 private:
  pages::ChunkOptions make_chunk_options(int index);
  void encode(const RecordBatch& rows);
  void end_row_group();

  RecordLayout layout_;
  std::shared_ptr<EncoderMemory> memory_;
  ParquetFileWriter writer_;
  pages::PageCompressor compressor_;
  std::vector<pages::ColumnChunk> chunks_;
  std::int64_t group_rows_ = 0;
  std::size_t group_bytes_ = 0;  ///< its part of the shared total
  SerialExecutor executor_;
};

}  // namespace spile
