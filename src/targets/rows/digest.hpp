#pragma once

#include "targets/rows/record_batch.hpp"

namespace spile {

inline void add_to_digest(std::uint64_t& digest, std::uint64_t value) {
  digest = (digest ^ value) * 0x9E3779B97F4A7C15;
  digest = (digest ^ (digest >> 32)) * 0xD6E8FEB86659FD93;
  digest ^= digest >> 29;
}

/// A 64-bit hash for each row, of `column_count` columns from `first_column` on. Do not store it.
std::vector<std::uint64_t> compute_row_digests(const RecordLayout& layout, const RecordBatch& rows,
                                               std::size_t first_column, std::size_t column_count);

}  // namespace spile
