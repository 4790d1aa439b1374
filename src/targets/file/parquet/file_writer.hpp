#pragma once

#include "targets/file/encoder.hpp"
#include "targets/file/parquet/column_chunk.hpp"
#include "targets/file/parquet/stored_type.hpp"
#include "targets/store/input_file.hpp"

namespace spile {

/// Writes a Parquet file from encoded column chunks. Throws TargetError.
class ParquetFileWriter {
 public:
  ParquetFileWriter(const RecordLayout& layout, Compression codec);
  /// `footer` has the schema, which may be nested, and any key-value metadata.
  ParquetFileWriter(pages::Footer footer, Compression codec);

  /// Of the leaf columns.
  const std::vector<pages::StoredType>& get_types() const { return types_; }
  /// Whether `file` has this schema and codec, and pages of the kinds that ColumnChunk writes.
  bool can_copy_from(const pages::Footer& file) const;

  /// Call it before any of the following. `output` must outlive the writer.
  void open(Output& output);
  /// Calls `get_chunk` for each column in order.
  void write_row_group(std::int64_t row_count,
                       const std::function<pages::EncodedChunk(int column)>& get_chunk);
  /// Copies the bytes of a row group. Requires can_copy_from().
  void copy_row_group(const InputFile& file, pages::RowGroup group);
  void finish();
  /// After finish().
  const pages::Footer& get_footer() const { return footer_; }

 private:
  std::int64_t get_offset() const { return flushed_bytes_ + std::ssize(buffer_); }
  void write_bytes(std::string_view bytes);
  void flush();
  void write_page(pages::PageHeader header, std::string_view compressed, std::size_t uncompressed_bytes,
                  pages::ChunkMetadata& metadata);
  pages::ChunkMetadata write_chunk(const pages::EncodedChunk& chunk, int column);
  void add_row_group(pages::RowGroup group, std::int64_t start_offset);

  pages::Footer footer_;
  pages::Codec codec_;
  pages::PageCompressor dictionary_compressor_;
  std::vector<pages::StoredType> types_;
  std::vector<std::vector<std::string>> paths_;
  Output* output_ = nullptr;
  Buffer buffer_;
  std::int64_t flushed_bytes_ = 0;
};

}  // namespace spile
