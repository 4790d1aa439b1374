#pragma once

#include "targets/file/parquet/reader.hpp"
#include "targets/lake/table_format.hpp"
#include "targets/row_changes.hpp"

namespace spile::lake {

/// Reads a data file as the columns of `layout`, which are matched by name to those of the table's `schema`.
/// A column that the table or the file lacks is null.
class DataFileReader {
 public:
  /// Ascending indices in a row group; nothing for all its rows.
  using RowIndices = std::optional<std::vector<std::int64_t>>;

  DataFileReader(TableFormat& format, const DataFile& file, const TableSchema& schema, RecordLayout layout);

  const ParquetReader& get_parquet() const { return parquet_; }
  int count_row_groups() const { return parquet_.count_row_groups(); }
  RowBounds get_bounds(int row_group) const;

  /// `columns` index the layout. The source throws DataError for a value that does not fit its column.
  std::unique_ptr<RowSource> read(int row_group, const std::vector<int>& columns,
                                  const RowIndices& rows = {}) const;
  std::unique_ptr<RowSource> read_all_columns(int row_group, const RowIndices& rows = {}) const;

  /// Where the values of a column are.
  struct ColumnOrigin {
    int file_index = -1;  ///< or else the column is constant
    Column column;        ///< as it is stored
    Scalar constant;
  };

 private:
  ParquetReader parquet_;
  RecordLayout layout_;
  std::vector<ColumnOrigin> origins_;
};

/// The statistics of the table's metadata, with the partition values.
RowBounds get_file_bounds(const TableFormat& format, const DataFile& file, const RecordLayout& layout);

/// All rows of `files`, which belong to `snapshot`, as DataFileReader gives them. Borrows `format`.
/// With `filter`, only the rows that it contains.
std::unique_ptr<RowSource> read_files(TableFormat& format, std::shared_ptr<const Snapshot> snapshot,
                                      std::span<const DataFile> files, RecordLayout layout,
                                      std::shared_ptr<KeyFilter> filter = nullptr);

}  // namespace spile::lake
