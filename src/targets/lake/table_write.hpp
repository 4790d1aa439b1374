#pragma once

#include "targets/file/encoder.hpp"
#include "targets/lake/table_format.hpp"

namespace spile {
class ParquetFileWriter;
}

namespace spile::lake {

/// One write to a table, from TableFormat::begin() to end(). It deletes its files that are not committed.
class TableWrite {
 public:
  TableWrite(TableFormat& format, std::stop_token stop);
  TableWrite(const TableWrite&) = delete;
  TableWrite& operator=(const TableWrite&) = delete;
  ~TableWrite();

  /// Call it before the first file is created.
  void set_schema(TableSchema schema, Compression codec);

  TableFormat& format() const { return format_; }
  const std::stop_token& stop() const { return stop_; }
  const TableSchema& schema() const { return schema_; }
  Compression codec() const { return codec_; }
  /// The columns of the data files, and their indices in the schema.
  const RecordLayout& get_file_layout() const { return file_layout_; }
  const std::vector<int>& get_file_columns() const { return file_columns_; }

  struct OpenFile {
    std::string path;
    std::unique_ptr<Output> output;
    Partition partition;
  };
  OpenFile create_file(Partition partition);
  /// `writer` has finished the file.
  DataFile close_file(OpenFile& file, const ParquetFileWriter& writer);

  /// As TableFormat::commit(). On success it adds the committed files to `report`.
  bool commit(Commit commit, TargetFigures& report);

 private:
  TableFormat& format_;
  std::stop_token stop_;
  TableSchema schema_;
  Compression codec_ = Compression::Zstd;
  RecordLayout file_layout_;
  std::vector<int> file_columns_;
  std::map<std::string, WrittenFile> uncommitted_;  ///< by DataFile::path
  bool is_in_doubt_ = false;
};

}  // namespace spile::lake
