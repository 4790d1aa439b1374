#include "targets/rows/record_batch.hpp"

#include <array>
#include <bit>
#include <limits>

#include "spile/error.hpp"

namespace spile {
namespace {

void push_bit(Buffer& bits, std::int64_t index, bool value) {
  if (index % 8 == 0) *bits.extend(1) = 0;
  bits.data()[index / 8] |= static_cast<int>(value) << (index % 8);
}

/// Copies a short value without a call of memcpy(), and reads no byte beyond it.
inline void copy_bytes(std::uint8_t* to, std::string_view from) {
  const std::size_t size = from.size();
  const auto copy_ends = [&]<std::size_t Width>() {
    std::memcpy(to, from.data(), Width);
    std::memcpy(to + size - Width, from.data() + size - Width, Width);
  };
  if (size > 16) {
    std::memcpy(to, from.data(), size);
  } else if (size >= 8) {
    copy_ends.operator()<8>();
  } else if (size >= 4) {
    copy_ends.operator()<4>();
  } else if (size > 0) {
    for (const std::size_t index : {std::size_t{0}, size / 2, size - 1}) to[index] = from[index];
  }
}

[[noreturn, gnu::cold]] void throw_column_too_large() {
  throw DataError({.problem = "one batch holds over 2 GB in one column"});
}

inline void check_column_size(std::size_t bytes) {
  if (bytes > std::numeric_limits<std::int32_t>::max()) throw_column_too_large();
}

template <class T>
void gather_values(const ColumnArray& cells, std::span<const std::int64_t> rows, Buffer& values) {
  values.resize(rows.size() * sizeof(T));
  std::ranges::transform(rows, values.data<T>(), [&](std::int64_t row) { return cells.at<T>(row); });
}

void gather_bytes(const ColumnArray& cells, std::span<const std::int64_t> rows, Buffer& offsets,
                  Buffer& data) {
  offsets.resize((rows.size() + 1) * sizeof(std::int32_t));
  auto* ends = offsets.data<std::int32_t>();
  std::size_t size = ends[0] = 0;
  for (const auto row : rows) *++ends = static_cast<std::int32_t>(size += cells.bytes(row).size());
  check_column_size(size);
  data.resize(size);
  std::uint8_t* next = data.data();
  for (const auto row : rows) {
    const std::string_view bytes = cells.bytes(row);
    copy_bytes(std::exchange(next, next + bytes.size()), bytes);
  }
}

ColumnArray take_rows(const Column& column, const ColumnArray& cells, std::span<const std::int64_t> rows) {
  const auto memory = std::make_shared<std::array<Buffer, 3>>();
  auto& [validity, values, data] = *memory;
  if (column.is_variable_length()) {
    gather_bytes(cells, rows, values, data);
  } else if (column.type == ColumnType::Bool) {
    values.reserve(1);
    for (std::int64_t i = 0; i < std::ssize(rows); ++i) push_bit(values, i, cells.get_bool(rows[i]));
  } else {
    constexpr std::array gathers{gather_values<std::int8_t>, gather_values<std::int16_t>,
                                 gather_values<std::int32_t>, gather_values<std::int64_t>,
                                 gather_values<Int128>};
    gathers.at(std::countr_zero(static_cast<unsigned>(column.width())))(cells, rows, values);
  }
  const bool has_nulls = cells.validity != nullptr &&
                         std::ranges::any_of(rows, [&](std::int64_t row) { return cells.is_null(row); });
  for (std::int64_t i = 0; has_nulls && i < std::ssize(rows); ++i)
    push_bit(validity, i, !cells.is_null(rows[i]));
  return {.validity = validity.data(), .values = values.data(), .data = data.data<char>(), .owner = memory};
}

/// Owns the memory of an exported ArrowArray.
struct ExportedArray {
  std::shared_ptr<const void> owner;
  std::array<const void*, 3> buffers{};
  std::vector<Batch> children;
  std::vector<ArrowArray*> pointers;
};

Batch export_array(std::unique_ptr<ExportedArray> parts, std::int64_t count, std::int64_t offset,
                   int buffers) {
  for (auto& child : parts->children) parts->pointers.push_back(child.get());
  Batch array;
  ArrowArray& out = *array.get();
  out.length = count;
  out.null_count = parts->buffers[0] != nullptr ? -1 : 0;
  out.offset = offset;
  out.n_buffers = buffers;
  out.buffers = parts->buffers.data();
  out.n_children = std::ssize(parts->pointers);
  out.children = parts->pointers.data();
  out.private_data = parts.release();
  out.release = [](ArrowArray* self) {
    delete static_cast<ExportedArray*>(self->private_data);
    self->release = nullptr;
  };
  return array;
}

}  // namespace

Int128 ColumnArray::get_integer(const Column& column, std::int64_t row) const {
  const bool is_unsigned = column.is_unsigned;
  switch (column.width()) {
    case 1:
      return is_unsigned ? Int128{at<std::uint8_t>(row)} : Int128{at<std::int8_t>(row)};
    case 2:
      return is_unsigned ? Int128{at<std::uint16_t>(row)} : Int128{at<std::int16_t>(row)};
    case 4:
      return is_unsigned ? Int128{at<std::uint32_t>(row)} : Int128{at<std::int32_t>(row)};
    case 8:
      return is_unsigned ? Int128{at<std::uint64_t>(row)} : Int128{at<std::int64_t>(row)};
    default:
      return at<Int128>(row);
  }
}

RecordBatch RecordBatch::slice(std::int64_t first, std::int64_t max_count) const {
  RecordBatch part{std::min(max_count, count - first), columns};
  for (auto& cells : part.columns) cells.offset += first;
  return part;
}

RecordBatch RecordBatch::select(const std::vector<int>& indices) const {
  RecordBatch selected{count};
  for (const int index : indices) selected.columns.push_back(columns[index]);
  return selected;
}

RecordBatch RecordBatch::take(const RecordLayout& layout, std::span<const std::int64_t> rows) const {
  RecordBatch taken{std::ssize(rows)};
  for (std::size_t i = 0; i < columns.size(); ++i)
    taken.columns.push_back(take_rows(layout.columns[i], columns[i], rows));
  return taken;
}

std::int64_t RecordBatch::bytes(const RecordLayout& layout) const {
  std::int64_t total = 0;
  for (std::size_t i = 0; i < columns.size() && count > 0; ++i) {
    const Column& column = layout.columns[i];
    total += column.is_variable_length() ? 4 * count + std::ssize(columns[i].bytes(0, count))
                                         : column.width() * count;
  }
  return total;
}

ColumnArrayBuilder::ColumnArrayBuilder(const Column& column)
    : varying_(column.is_variable_length()), width_(column.type == ColumnType::Bool ? 0 : column.width()) {
  memory_->values.reserve(256);
  if (!varying_) return;
  memory_->data.reserve(256);
  std::memset(memory_->values.extend(4), 0, 4);
}

// The bitmap starts with the first null.
inline void ColumnArrayBuilder::append_valid_bit() {
  if (has_nulls_) push_bit(memory_->validity, count_, true);
  ++count_;
}

void ColumnArrayBuilder::add_null() {
  for (std::int64_t row = 0; !has_nulls_ && row < count_; ++row) push_bit(memory_->validity, row, true);
  has_nulls_ = true;
  varying_ ? add_bytes({}) : add_number(0);
  memory_->validity.data()[(count_ - 1) / 8] &= ~(1 << ((count_ - 1) % 8));
}

void ColumnArrayBuilder::add_number(Int128 value) {
  if (width_ == 0) {
    push_bit(memory_->values, count_, value != 0);
  } else {
    std::memcpy(memory_->values.extend(width_), &value, sizeof value);  // the excess goes to the padding
  }
  append_valid_bit();
}

void ColumnArrayBuilder::add_real(double value) {
  const auto narrow = static_cast<float>(value);
  memory_->values.append(width_ == 4 ? static_cast<const void*>(&narrow) : &value, width_);
  append_valid_bit();
}

void ColumnArrayBuilder::add_bytes(std::string_view value) {
  // The bytes are stored last, since the compiler must assume that they overwrite any member.
  Memory& memory = *memory_;
  std::uint8_t* bytes = memory.data.extend(value.size());
  const std::size_t end = memory.data.size();
  check_column_size(end);
  append_valid_bit();
  *reinterpret_cast<std::int32_t*>(memory.values.extend(sizeof(std::int32_t))) =
      static_cast<std::int32_t>(end);
  copy_bytes(bytes, value);
}

void ColumnArrayBuilder::add(const ColumnArray& cells, std::int64_t row) {
  if (cells.is_null(row)) return add_null();
  if (varying_) return add_bytes(cells.bytes(row));
  if (width_ == 0) return add_number(cells.get_bool(row) ? 1 : 0);
  memory_->values.append(cells.values + (cells.offset + row) * width_, width_);
  append_valid_bit();
}

ColumnArray ColumnArrayBuilder::finish() && {
  return {.validity = has_nulls_ ? memory_->validity.data() : nullptr,
          .values = memory_->values.data(),
          .data = memory_->data.data<char>(),
          .owner = memory_};
}

Batch to_batch(const RecordLayout& layout, const RecordBatch& rows) {
  auto root = std::make_unique<ExportedArray>();
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    const ColumnArray& cells = rows.columns[i];
    auto parts = std::make_unique<ExportedArray>(cells.owner);
    parts->buffers = {cells.validity, cells.values, cells.data};
    root->children.push_back(export_array(std::move(parts), rows.count, cells.offset,
                                          layout.columns[i].is_variable_length() ? 3 : 2));
  }
  return export_array(std::move(root), rows.count, 0, 1);
}

}  // namespace spile
