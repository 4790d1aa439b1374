#pragma once

#include "targets/rows/record_batch.hpp"

/// The formula guard of base/formula_guard.hpp, applied to the columns of a CSV file.
namespace spile {

/// Base64 can start with a plus sign, so with `base64` the result has Binary columns as encoded text.
RecordLayout make_guarded_layout(RecordLayout layout, bool base64);

/// Returns rows of make_guarded_layout(layout, base64). Columns that need no guard are shared.
RecordBatch add_formula_guards(const RecordLayout& layout, RecordBatch rows, bool base64);

/// Reverses it in the names and the Text columns of `source`.
std::unique_ptr<RowSource> remove_formula_guards(std::unique_ptr<RowSource> source);

}  // namespace spile
