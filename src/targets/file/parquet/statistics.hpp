#pragma once

#include "targets/file/parquet/column_chunk.hpp"
#include "targets/file/parquet/stored_type.hpp"
#include "targets/rows/scalar.hpp"

namespace spile::pages {

Statistics make_statistics(const EncodedChunk& chunk, const StoredType& type);

/// The statistics of a row group that can be trusted, in the units of the columns of `types`.
RowBounds read_row_group_bounds(const Footer& footer, const RowGroup& group,
                                std::span<const StoredType> types);

}  // namespace spile::pages
