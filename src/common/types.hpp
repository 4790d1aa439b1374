#pragma once

#include <string>
#include <utility>

#include "common/decimal.hpp"
#include "spile/table.hpp"

namespace spile {

/// Whether values are numbers with exactly `field.decimals` decimals.
bool is_fixed_point(const Field& field);
bool is_number(const Field& field);

/// True for unbounded strings, LCHR and LRAW, which Open SQL does not allow in a condition.
bool is_lob(const Field& field);

bool is_packed_timestamp(const Field& field);

/// The minimum and maximum value of a fixed-point field, in units of its last decimal.
std::pair<Int128, Int128> get_value_range(const Field& field);

}  // namespace spile
