#pragma once

#include "targets/file/ipc/data_type.hpp"
#include "targets/file/ipc/message.hpp"
#include "targets/rows/record_batch.hpp"

namespace spile::ipc {

/// Checks the sizes of the `buffers` of one array and every offset in them, and returns its values in the
/// storage of `column`. `owner` keeps the buffers alive. Throws FormatError.
ColumnArray decode_array(const Column& column, const DataType& type, const FieldNode& node,
                         std::span<const std::string_view> buffers, const std::shared_ptr<const void>& owner);

}  // namespace spile::ipc
