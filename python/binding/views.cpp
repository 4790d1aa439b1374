#include "views.hpp"

#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <string>

namespace spile::python {
namespace {

constexpr std::int32_t max_inline_bytes = 12;

struct View {
  std::int32_t length;
  std::array<std::int32_t, 3> text;  ///< or its first four bytes, its buffer and its offset
};

struct Column {
  std::unique_ptr<View[]> views;
  std::string validity;
  std::string long_texts;
  std::int64_t long_size = 0;
  std::array<const void*, 4> buffers{};
};

bool is_text(const ArrowSchema* column) { return column->format == std::string_view("u"); }

void convert(ArrowArray& array) {
  static constexpr auto masks = [] {
    std::array<std::array<std::int32_t, 3>, max_inline_bytes + 1> all{};
    for (int length = 0; length <= max_inline_bytes; ++length) {
      for (int byte = 0; byte < length; ++byte) all[length][byte / 4] |= 0xFF << (byte % 4 * 8);
    }
    return all;
  }();
  auto column = std::make_unique<Column>();
  const auto* offsets = static_cast<const std::int32_t*>(array.buffers[1]);
  const auto* texts = static_cast<const char*>(array.buffers[2]);
  const std::int64_t rows = array.length;
  column->views = std::make_unique_for_overwrite<View[]>(rows);
  View* views = column->views.get();
  for (std::int64_t row = 0; row < rows; ++row) {
    View& view = views[row];
    view.length = offsets[row + 1] - offsets[row];
    std::array<std::int32_t, 3> text{};
    // A copy of constant size needs no call.
    if (offsets[rows] - offsets[row] >= max_inline_bytes) {
      std::memcpy(text.data(), texts + offsets[row], max_inline_bytes);
    } else if (view.length > 0) {
      std::memcpy(text.data(), texts + offsets[row], view.length);
    }
    if (view.length <= max_inline_bytes) {
      const auto& mask = masks[view.length];
      view.text = {text[0] & mask[0], text[1] & mask[1], text[2] & mask[2]};
    } else {
      view.text = {text[0], 0, static_cast<std::int32_t>(column->long_texts.size())};
      column->long_texts.append(texts + offsets[row], view.length);
    }
  }
  if (array.null_count != 0)
    column->validity.assign(static_cast<const char*>(array.buffers[0]), (rows + 7) / 8);
  column->long_size = static_cast<std::int64_t>(column->long_texts.size());
  column->buffers = {array.null_count != 0 ? column->validity.data() : nullptr, views,
                     column->long_texts.data(), &column->long_size};

  const std::int64_t nulls = array.null_count;
  array.release(&array);
  array = {.length = rows,
           .null_count = nulls,
           .n_buffers = std::ssize(column->buffers),
           .buffers = column->buffers.data(),
           .release = [](ArrowArray* self) {
             delete static_cast<Column*>(self->private_data);
             self->release = nullptr;
           }};
  array.private_data = column.release();
}

}  // namespace

Schema to_string_views(Schema schema) {
  for (ArrowSchema* column : std::span(schema->children, schema->n_children)) {
    if (is_text(column)) column->format = "vu";
  }
  return schema;
}

Batch to_string_views(Batch batch, const Schema& schema) {
  for (std::int64_t i = 0; i < schema->n_children; ++i) {
    if (is_text(schema->children[i])) convert(*batch->children[i]);
  }
  return batch;
}

}  // namespace spile::python
