#pragma once

#include "targets/rows/record_batch.hpp"

namespace spile::pages {

/// Fills a ColumnArray of a known size, many values at a time. Each step writes the non-null values, and
/// then calls end_step(). A Bool takes one byte until finish().
class ArrayWriter {
 public:
  ArrayWriter(const Column& column, std::size_t row_count);

  /// The bytes of a value in get_free_space().
  static std::size_t get_width(const Column& column) {
    return column.type == ColumnType::Bool ? 1 : column.width();
  }

  std::uint8_t* get_free_space() { return memory_->values.data() + size_ * width_; }
  /// Buffer::slack readable bytes must follow each byte array. Throws FormatError.
  void write_arrays(std::span<const std::string_view> arrays);
  void gather_arrays(const std::string_view* dictionary, std::span<const std::uint32_t> indices);
  void gather_fixed(const std::uint8_t* dictionary, std::span<const std::uint32_t> indices);

  /// For a step without nulls.
  void end_step(std::size_t row_count) { size_ += row_count; }
  /// Moves the `value_count` values to the rows whose level is `max_level`, and makes the others null.
  void end_step(std::span<const std::uint16_t> levels, int max_level, std::size_t value_count);

  ColumnArray finish() &&;

 private:
  void append_arrays(std::size_t count, auto get_array);

  struct Memory {
    Buffer validity, values, data;  ///< `validity` is empty until the first null
  };
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  bool is_variable_length_;
  bool is_bool_;
  std::size_t width_;
  std::size_t row_count_;
  std::size_t size_ = 0;
};

}  // namespace spile::pages
