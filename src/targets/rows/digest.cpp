#include "targets/rows/digest.hpp"

#include <bit>

#include "targets/rows/row_key.hpp"

namespace spile {
namespace {

void add_to_digests(const Column& column, const ColumnArray& cells, std::span<std::uint64_t> digests) {
  for (std::int64_t row = 0; row < std::ssize(digests); ++row) {
    std::uint64_t& digest = digests[row];
    if (cells.is_null(row)) {
      digest = std::rotl(digest, 17) + 0xA0761D6478BD642F;
    } else if (column.is_variable_length()) {
      add_to_digest(digest, std::hash<std::string_view>()(get_normalized_bytes(column, cells, row)));
    } else if (column.type == ColumnType::Real) {
      add_to_digest(digest, std::bit_cast<std::uint64_t>(cells.get_real(column, row) + 0.0));
    } else {
      const Int128 number =
          column.type == ColumnType::Bool ? Int128{cells.get_bool(row)} : cells.get_integer(column, row);
      add_to_digest(digest, static_cast<std::uint64_t>(number) + 1);
      add_to_digest(digest, static_cast<std::uint64_t>(number >> 64));
    }
  }
}

}  // namespace

std::vector<std::uint64_t> compute_row_digests(const RecordLayout& layout, const RecordBatch& rows,
                                               std::size_t first_column, std::size_t column_count) {
  std::vector<std::uint64_t> digests(rows.count);
  for (std::size_t i = first_column; i < first_column + column_count; ++i)
    add_to_digests(layout.columns[i], rows.columns[i], digests);
  return digests;
}

}  // namespace spile
