#pragma once

#include "targets/file/parquet/file_writer.hpp"

namespace spile {

/// Writes a row group without `removed_rows`, which are ascending and not all of its rows. Values stay in
/// their Parquet encoding, which takes a fraction of the time of decoding them. Requires
/// `writer.can_copy_from()`. Throws FormatError for a damaged file.
void write_remaining_rows(ParquetFileWriter& writer, Compression codec, const InputFile& file,
                          const pages::RowGroup& group, std::span<const std::int64_t> removed_rows);

}  // namespace spile
