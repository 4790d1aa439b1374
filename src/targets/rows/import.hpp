#pragma once

#include "targets/rows/record_batch.hpp"

namespace spile {

/// `count` values of `array` from `offset`, in the storage of `column`. If `field` has that storage, the
/// result shares the memory, which `owner` keeps alive.
ColumnArray import_column(const Column& column, const ArrowSchema& field, const ArrowArray& array,
                          std::int64_t offset, std::int64_t count, const std::shared_ptr<const void>& owner);

}  // namespace spile
