#pragma once

#include "targets/rows/record_batch.hpp"

namespace spile {

inline constexpr std::string_view binary_copy_header{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view binary_copy_trailer{"\377\377", 2};

/// Appends rows in the format of COPY .. (FORMAT binary), for columns of exactly these types.
void append_binary_copy(Buffer& out, const RecordLayout& layout, const RecordBatch& rows);

}  // namespace spile
