#pragma once

#include <functional>

#include "filter/condition.hpp"

namespace spile::filter {

/// Returns a row's stored text for a field.
using RowValues = std::function<std::string(const Field&)>;

/// Evaluates `condition` with ABAP's text order. No value is NULL, since readers deliver NULL as the initial
/// value.
bool matches_row(const Condition& condition, const RowValues& row);

}  // namespace spile::filter
