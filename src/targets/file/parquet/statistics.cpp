#include "targets/file/parquet/statistics.hpp"

namespace spile::pages {
namespace {

constexpr std::size_t max_bound_bytes = 4096;

/// Whether decode_scalar() gives the values of the column.
bool has_usable_bounds(const StoredType& type) {
  return !type.is_millis && !type.is_always_null && type.physical != PhysicalType::Int96 &&
         !(type.is_byte_array() && type.column.type == ColumnType::Real);
}

ColumnBounds decode_bounds(const Statistics& statistics, const StoredType& type, bool has_type_order) {
  ColumnBounds bounds{.null_count = statistics.null_count};
  const bool is_legacy = !has_type_order || !statistics.min || !statistics.max;
  // Writers compared byte arrays as signed bytes for the legacy bounds.
  if (!has_usable_bounds(type) || (is_legacy && (type.is_byte_array() || type.column.is_unsigned)))
    return bounds;
  const auto& min = is_legacy ? statistics.legacy_min : statistics.min;
  const auto& max = is_legacy ? statistics.legacy_max : statistics.max;
  if (!min || !max || (type.width > 0 && (min->size() != type.width || max->size() != type.width)))
    return bounds;
  bounds.min = decode_scalar(type.column, *min, type.is_byte_array());
  bounds.max = decode_scalar(type.column, *max, type.is_byte_array());
  return bounds;
}

}  // namespace

Statistics make_statistics(const EncodedChunk& chunk, const StoredType& type) {
  Statistics statistics{.null_count = chunk.null_count};
  if (!chunk.min_max) return statistics;
  auto [min, max] = *chunk.min_max;
  if (type.column.type == ColumnType::Real) {
    const Scalar low = decode_scalar(type.column, min, false);
    const Scalar high = decode_scalar(type.column, max, false);
    if (is_null(low) || is_null(high)) return statistics;  // NaN
    // The format requires -0 as a minimum and +0 as a maximum.
    if (low == Scalar(0.0)) min.back() = '\x80';
    if (high == Scalar(0.0)) max.back() = '\0';
  }
  if (std::max(min.size(), max.size()) > max_bound_bytes) return statistics;
  if (type.has_signed_order()) std::tie(statistics.legacy_min, statistics.legacy_max) = std::tie(min, max);
  statistics.min = std::move(min);
  statistics.max = std::move(max);
  return statistics;
}

RowBounds read_row_group_bounds(const Footer& footer, const RowGroup& group,
                                std::span<const StoredType> types) {
  RowBounds bounds{group.row_count, std::vector<ColumnBounds>(types.size())};
  const auto& orders = footer.column_orders;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (const auto& statistics = group.columns[i].metadata.statistics)
      bounds.columns[i] =
          decode_bounds(*statistics, types[i], orders && i < orders->size() && (*orders)[i].type_order);
  }
  return bounds;
}

}  // namespace spile::pages
