#include "decode/initial_arrays.hpp"

#include <algorithm>

#include "decode/column_builder.hpp"
#include "filter/validity.hpp"

namespace spile::decode {
namespace {

using SharedArray = std::shared_ptr<const Batch>;

Batch repeat_cell(const Column& column, std::string_view text, std::size_t row_count) {
  constexpr std::size_t chunk_rows = 512;
  Buffer cell;
  std::ranges::copy(text, reinterpret_cast<char*>(cell.extend(text.size() + 1)));
  const std::vector<std::string_view> cells(std::min(row_count, chunk_rows),
                                            {cell.data<char>(), text.size()});
  ColumnBuilder builder(column, {}, row_count);
  for (std::size_t start = 0; start < row_count; start += chunk_rows)
    builder.append(std::span(cells).first(std::min(chunk_rows, row_count - start)));
  return builder.finish();
}

Batch share_array(const SharedArray& owner) {
  Batch array;
  *array.get() = *owner->operator->();
  array.get()->release = nullptr;  // in case the allocation throws
  array.get()->private_data = new SharedArray(owner);
  array.get()->release = [](ArrowArray* self) {
    delete static_cast<SharedArray*>(self->private_data);
    self->release = nullptr;
  };
  return array;
}

}  // namespace

Batch InitialArrays::get_array(const Column& column) {
  const std::string text = filter::get_initial_value(*column.field);
  if (column.mask) return repeat_cell(column, text, row_count_);
  SharedArray& owner = arrays_[{column.type, text}];
  if (!owner) owner = std::make_shared<const Batch>(repeat_cell(column, text, row_count_));
  return share_array(owner);
}

}  // namespace spile::decode
