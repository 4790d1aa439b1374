#pragma once

#include <functional>

#include "filter/dialect.hpp"

namespace spile::filter {

/// Every database accepts a statement with this many values.
inline constexpr std::size_t safe_value_count = 40;

/// A condition split into the part that SAP evaluates and the part that is evaluated locally.
struct PushdownPlan {
  Condition sent;     ///< sent with every call
  Condition widened;  ///< `sent` before the NULL tests were added
  Condition list;     ///< an In whose slices are sent in separate calls; always true if there is none
  std::size_t slice_size = 0;
  Condition local;  ///< evaluated locally on the returned rows
  std::size_t sent_lines = 0;
};

/// An update can move a row between the slices of a list, so a long list is split only if `is_immutable` is
/// true for all its fields. Throws UsageError for an IS NULL that cannot be sent.
PushdownPlan plan_pushdown(Condition condition, const Dialect& dialect,
                           const std::function<bool(const Field&)>& is_immutable);

}  // namespace spile::filter
