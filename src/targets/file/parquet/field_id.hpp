#pragma once

#include <string_view>

namespace spile::pages {

/// The key of a column's Parquet field ID in Column::metadata.
inline constexpr std::string_view field_id_key = "PARQUET:field_id";

}  // namespace spile::pages
