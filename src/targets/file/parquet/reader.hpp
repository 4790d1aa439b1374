#pragma once

#include "targets/file/parquet/stored_type.hpp"
#include "targets/rows/scalar.hpp"
#include "targets/store/input_file.hpp"

namespace spile {

/// Reads chosen columns of the row groups of a Parquet file with flat columns. Throws TargetError.
class ParquetReader {
 public:
  static constexpr std::int64_t batch_rows = 8192;

  /// With `coalesces_reads`, reads are larger, and neighboring columns are read by one request.
  ParquetReader(std::shared_ptr<InputFile> file, std::string operation, bool coalesces_reads);

  const RecordLayout& layout() const { return layout_; }
  const pages::Footer& get_footer() const { return footer_; }
  const InputFile& get_file() const { return *file_; }
  const std::string& get_operation() const { return operation_; }
  int count_row_groups() const { return static_cast<int>(footer_.row_groups.size()); }
  /// The statistics for each column of layout().
  RowBounds get_bounds(int row_group) const;

  /// The source may outlive the reader.
  std::unique_ptr<RowSource> read(int row_group, const std::vector<int>& columns) const;
  /// The same for the ascending indices `rows`.
  std::unique_ptr<RowSource> read(int row_group, const std::vector<int>& columns,
                                  std::vector<std::int64_t> rows) const;

 private:
  class RowGroupSource;

  std::shared_ptr<InputFile> file_;
  std::string operation_;
  bool coalesces_reads_;
  pages::Footer footer_;
  std::vector<pages::StoredType> types_;
  RecordLayout layout_;
};

}  // namespace spile
