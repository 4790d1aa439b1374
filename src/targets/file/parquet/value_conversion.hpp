#pragma once

#include "targets/file/parquet/value_decoder.hpp"

namespace spile::pages {

/// Writes `values` in the storage of `type.column`, which has a fixed width. A Bool takes one byte. Throws
/// FormatError for a value that is out of its range.
void convert_values(const StoredType& type, const StoredValues& values, std::uint8_t* out);

}  // namespace spile::pages
