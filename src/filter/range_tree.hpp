#pragma once

#include "filter/condition.hpp"

namespace spile::filter {

/// Rewrites each long OR of ranges of one field, and its negation, as a search tree that matches_row()
/// evaluates in logarithmic time. The result is equivalent only in ABAP's text order, so do not send it to
/// SAP.
Condition build_range_trees(Condition condition);

}  // namespace spile::filter
