#include "targets/file/ipc/array.hpp"

#include "targets/file/format_error.hpp"
#include "targets/rows/import.hpp"

namespace spile::ipc {
namespace {

using enum DataType::Storage;

/// A value of a view type. Without its last two members, a short value is stored in the view.
struct View {
  static constexpr int max_inline_bytes = 12;
  std::int32_t size;
  std::int32_t prefix;
  std::int32_t buffer_index;
  std::int32_t offset;
};

bool can_hold(std::string_view buffer, std::int64_t value_count, std::int64_t bit_width) {
  return bit_width == 0 || value_count <= std::ssize(buffer) * 8 / bit_width;
}

template <class Offset>
bool has_valid_offsets(const ColumnArray& cells, std::int64_t row_count, std::int64_t data_bytes) {
  // Without an early exit, the loop is vectorized.
  int descent_count = 0;
  for (std::int64_t row = 0; row < row_count; ++row)
    descent_count += cells.at<Offset>(row) > cells.at<Offset>(row + 1) ? 1 : 0;
  return descent_count == 0 && cells.at<Offset>(0) >= 0 && cells.at<Offset>(row_count) <= data_bytes;
}

bool has_valid_views(const ColumnArray& cells, std::int64_t row_count,
                     std::span<const std::string_view> data_buffers) {
  for (std::int64_t row = 0; row < row_count; ++row) {
    const auto view = cells.at<View>(row);
    if (cells.is_null(row) || (view.size >= 0 && view.size <= View::max_inline_bytes)) continue;
    if (view.size < 0 || view.offset < 0 || view.buffer_index < 0 ||
        view.buffer_index >= std::ssize(data_buffers) ||
        view.size > std::ssize(data_buffers[view.buffer_index]) - view.offset)
      return false;
  }
  return true;
}

bool is_valid_array(const DataType& type, const FieldNode& node, std::span<const std::string_view> buffers) {
  if (node.null_count < 0 || node.null_count > node.length) return false;
  if (type.storage == None || node.length == 0) return true;
  if (node.null_count > 0 && !can_hold(buffers[0], node.length, 1)) return false;
  if (!can_hold(buffers[1], node.length + (type.storage == Offsets ? 1 : 0), type.bit_width)) return false;
  if (type.storage == FixedWidth) return true;
  const auto get_bytes = [&](int index) {
    return reinterpret_cast<const std::uint8_t*>(buffers[index].data());
  };
  const ColumnArray cells{.validity = node.null_count > 0 ? get_bytes(0) : nullptr, .values = get_bytes(1)};
  if (type.storage == Views) return has_valid_views(cells, node.length, buffers.subspan(2));
  return type.bit_width == 32 ? has_valid_offsets<std::int32_t>(cells, node.length, std::ssize(buffers[2]))
                              : has_valid_offsets<std::int64_t>(cells, node.length, std::ssize(buffers[2]));
}

}  // namespace

ColumnArray decode_array(const Column& column, const DataType& type, const FieldNode& node,
                         std::span<const std::string_view> buffers,
                         const std::shared_ptr<const void>& owner) {
  if (!is_valid_array(type, node, buffers))
    throw FormatError("column " + column.name + " has a length or offset that is outside its buffers");
  std::vector<const void*> pointers;
  for (const std::string_view buffer : buffers) pointers.push_back(buffer.data());
  const ArrowArray array{.length = node.length,
                         .null_count = node.null_count,
                         .n_buffers = std::ssize(pointers),
                         .buffers = pointers.data()};
  return import_column(column, {.format = type.format.c_str()}, array, 0, node.length, owner);
}

}  // namespace spile::ipc
