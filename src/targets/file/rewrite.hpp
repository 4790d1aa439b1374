#pragma once

#include "targets/target.hpp"

namespace spile {

/// Appends to or merges into a target that can only be rewritten as a whole: `sink` gets the new rows, and
/// the rows of `old` that are neither updated nor deleted by `changes`. `old` may be null, and has the same
/// `layout`.
std::unique_ptr<TargetTransaction> make_rewrite_sink(std::unique_ptr<TargetTransaction> sink,
                                                     const RecordLayout& layout,
                                                     std::unique_ptr<RowSource> old, bool merge,
                                                     std::vector<KeyedChange> changes);

}  // namespace spile
