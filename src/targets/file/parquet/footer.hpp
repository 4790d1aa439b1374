#pragma once

#include "common/buffer.hpp"
#include "targets/file/parquet/metadata.hpp"
#include "targets/store/input_file.hpp"

namespace spile::pages {

/// Starts and ends a file.
inline constexpr std::string_view file_magic = "PAR1";

/// In the result, each row group has a chunk for each leaf column, and the chunks of a row group with rows
/// are inside the file. Throws TargetError, with `operation` in the message.
Footer read_footer(const InputFile& file, const std::string& operation);

/// Appends the footer, its length and the magic number.
void write_footer(Buffer& out, const Footer& footer);

}  // namespace spile::pages
