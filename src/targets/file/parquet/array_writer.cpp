#include "targets/file/parquet/array_writer.hpp"

#include "targets/file/parquet/value_decoder.hpp"

namespace spile::pages {
namespace {

/// Calls `function` with a null pointer to an integer of `width` bytes.
void dispatch_by_width(std::size_t width, auto function) {
  if (width == 1) return function(static_cast<std::int8_t*>(nullptr));
  if (width == 2) return function(static_cast<std::int16_t*>(nullptr));
  if (width == 4) return function(static_cast<std::int32_t*>(nullptr));
  if (width == 8) return function(static_cast<std::int64_t*>(nullptr));
  function(static_cast<Int128*>(nullptr));
}

/// Replaces bytes of 0 or 1 by bits.
void pack_bytes(Buffer& buffer) {
  constexpr std::uint64_t gather_low_bits = 0x0102'0408'1020'4080;
  std::uint8_t* bytes = buffer.data();
  std::memset(bytes + buffer.size(), 0, sizeof(std::uint64_t));
  for (std::size_t i = 0, count = (buffer.size() + 7) / 8; i < count; ++i)
    bytes[i] = load_unaligned<std::uint64_t>(bytes + 8 * i) * gather_low_bits >> 56;
}

}  // namespace

ArrayWriter::ArrayWriter(const Column& column, std::size_t row_count)
    : is_variable_length_(column.is_variable_length()),
      is_bool_(column.type == ColumnType::Bool),
      width_(is_variable_length_ ? sizeof(std::int32_t) : get_width(column)),
      row_count_(row_count) {
  memory_->values.resize((row_count + (is_variable_length_ ? 1 : 0)) * width_);
  if (!is_variable_length_) return;
  memory_->values.data<std::int32_t>()[0] = 0;
  memory_->data.resize(0);
}

void ArrayWriter::append_arrays(std::size_t count, auto get_array) {
  constexpr std::size_t short_bytes = 16;
  Buffer& data = memory_->data;
  std::size_t end = data.size();
  std::uint64_t total_bytes = end;
  for (std::size_t i = 0; i < count; ++i) total_bytes += get_array(i).size();
  check_batch_bytes(total_bytes);
  data.resize(total_bytes);
  char* const out = data.data<char>();
  std::int32_t* const ends = memory_->values.data<std::int32_t>() + size_ + 1;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view array = get_array(i);
    // A copy of constant size is inlined. The excess goes to the next value or the padding.
    array.size() <= short_bytes ? std::memcpy(out + end, array.data(), short_bytes)
                                : std::memcpy(out + end, array.data(), array.size());
    ends[i] = static_cast<std::int32_t>(end += array.size());
  }
}

void ArrayWriter::write_arrays(std::span<const std::string_view> arrays) {
  append_arrays(arrays.size(), [=](std::size_t i) { return arrays[i]; });
}

void ArrayWriter::gather_arrays(const std::string_view* dictionary, std::span<const std::uint32_t> indices) {
  append_arrays(indices.size(), [=](std::size_t i) { return dictionary[indices[i]]; });
}

void ArrayWriter::gather_fixed(const std::uint8_t* dictionary, std::span<const std::uint32_t> indices) {
  dispatch_by_width(width_, [&]<class T>(T*) {
    std::ranges::transform(
        indices, reinterpret_cast<T*>(get_free_space()),
        [values = reinterpret_cast<const T*>(dictionary)](std::uint32_t index) { return values[index]; });
  });
}

void ArrayWriter::end_step(std::span<const std::uint16_t> levels, int max_level, std::size_t value_count) {
  Buffer& validity = memory_->validity;
  if (validity.empty()) std::memset(validity.extend(row_count_), 1, row_count_);
  std::uint8_t* const is_valid = validity.data() + size_;
  std::ranges::transform(levels, is_valid, [=](std::uint16_t level) { return level == max_level; });
  // From the end, so that no value is overwritten before it has moved.
  if (is_variable_length_) {
    std::int32_t* const offsets = memory_->values.data<std::int32_t>() + size_;
    for (std::size_t row = levels.size(); row > value_count; value_count -= is_valid[--row])
      offsets[row] = offsets[value_count];
  } else {
    dispatch_by_width(width_, [&]<class T>(T*) {
      T* const values = reinterpret_cast<T*>(get_free_space());
      for (std::size_t row = levels.size(), index = value_count; row-- > index;) {
        index -= is_valid[row];
        values[row] = values[index] & -static_cast<T>(is_valid[row]);
      }
    });
  }
  size_ += levels.size();
}

ColumnArray ArrayWriter::finish() && {
  if (is_bool_) pack_bytes(memory_->values);
  if (!memory_->validity.empty()) pack_bytes(memory_->validity);
  return {.validity = memory_->validity.data(),
          .values = memory_->values.data(),
          .data = memory_->data.data<char>(),
          .owner = memory_};
}

}  // namespace spile::pages
