#pragma once

#include "targets/file/text_reader.hpp"

namespace spile {

/// The cells of a CSV file as text, in the columns that its first row names. An empty cell without quotes is
/// null, and empty lines are skipped. The columns that `expected` names must be valid UTF-8. Formula guards
/// are removed as `format` and the file's byte-order mark imply.
std::unique_ptr<RowSource> read_csv(TextReader reader, const FileFormat& format, const RecordLayout& expected,
                                    const std::string& operation);

}  // namespace spile
