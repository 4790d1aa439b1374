#pragma once

#include "targets/file/encoder.hpp"
#include "targets/store/store.hpp"

namespace spile {

/// How a file that is read back may differ from the expected layout.
struct ColumnMismatchPolicy {
  bool allows_missing_columns = false;  ///< they read as null
  bool allows_extra_columns = false;    ///< they are ignored
};

/// The rows of a Parquet, Arrow, CSV or JSON Lines file in `layout`; null if there is no such file.
/// Throws UsageError for another format or other columns, and DataError for a value that does not fit.
std::unique_ptr<RowSource> read_file(Store& store, const std::string& path, const FileFormat& format,
                                     const RecordLayout& layout, const ColumnMismatchPolicy& policy = {});

/// For each column of `expected`, its index in the columns `found` in a file, or -1.
std::vector<int> match_file_columns(const RecordLayout& expected, const RecordLayout& found,
                                    const FileFormat& format);

/// Throws UsageError if the header `found` in the text file `name` matches more columns of `expected` with
/// another separator or other headings than those of `format`.
void require_same_text_format(const std::string& name, const RecordLayout& expected,
                              const RecordLayout& found, const FileFormat& format);

/// The rows of an open file in its own columns. Text formats read those of `layout` as text. With
/// `is_remote`, Parquet is read in fewer and larger requests.
std::unique_ptr<RowSource> open_file_rows(const std::shared_ptr<InputFile>& file, const FileFormat& format,
                                          const RecordLayout& layout, const std::string& operation,
                                          bool is_remote = false);

}  // namespace spile
