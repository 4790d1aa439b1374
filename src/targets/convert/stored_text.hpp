#pragma once

#include "spile/table.hpp"
#include "targets/rows/record_batch.hpp"

namespace spile {

inline constexpr std::string_view no_date = "00000000";

/// Appends a cell in SAP's stored format, whatever its type in the target.
void append_stored(std::string& out, const Field& field, const Column& column, const ColumnArray& cells,
                   std::int64_t row);

/// The first `row_count` cells as append_stored() spells them.
ColumnArray to_stored_texts(const Field& field, const Column& column, const ColumnArray& cells,
                            std::int64_t row_count);

bool is_numeric(const Column& column);
bool is_temporal(const Column& column);

}  // namespace spile
