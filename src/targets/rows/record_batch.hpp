#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include "common/buffer.hpp"
#include "targets/rows/layout.hpp"

namespace spile {

/// The values of one column, stored as Column::format() says. Copies share the memory.
struct ColumnArray {
  const std::uint8_t* validity = nullptr;  ///< null if no value is null
  const std::uint8_t* values = nullptr;    ///< offsets, for a variable-length type
  const char* data = nullptr;
  std::int64_t offset = 0;
  std::shared_ptr<const void> owner;

  bool is_null(std::int64_t row) const { return validity != nullptr && !bit(validity, row); }
  bool get_bool(std::int64_t row) const { return bit(values, row); }
  template <class T>
  T at(std::int64_t row) const {
    T value;
    std::memcpy(&value, values + (offset + row) * sizeof(T), sizeof(T));
    return value;
  }
  /// The bytes of `count` consecutive values.
  std::string_view bytes(std::int64_t row, std::int64_t count = 1) const {
    const auto begin = at<std::int32_t>(row);
    return {data + begin, static_cast<std::size_t>(at<std::int32_t>(row + count) - begin)};
  }
  /// An Integer, an unscaled Decimal, or the days or ticks of a Date, Time or Timestamp.
  Int128 get_integer(const Column& column, std::int64_t row) const;
  double get_real(const Column& column, std::int64_t row) const {
    return column.bytes == 4 ? at<float>(row) : at<double>(row);
  }

 private:
  bool bit(const std::uint8_t* bits, std::int64_t row) const {
    return ((bits[(offset + row) >> 3] >> ((offset + row) & 7)) & 1) != 0;
  }
};

/// The internal columnar batch that targets process.
struct RecordBatch {
  std::int64_t count = 0;
  std::vector<ColumnArray> columns;

  RecordBatch slice(std::int64_t first, std::int64_t max_count) const;
  RecordBatch select(const std::vector<int>& indices) const;
  RecordBatch take(const RecordLayout& layout, std::span<const std::int64_t> rows) const;
  std::int64_t bytes(const RecordLayout& layout) const;
};

/// A pull-based stream of batches, such as the content of a target.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual const RecordLayout& layout() const = 0;
  /// Returns nullopt at the end. to_batch() turns the result into an Arrow batch.
  virtual std::optional<RecordBatch> next() = 0;
  /// Call it before next(). If it returns true, batches have only the columns of layout() at `indices`.
  virtual bool select_columns(const std::vector<int>& /*indices*/) { return false; }
};

/// Collects the values of one column.
class ColumnArrayBuilder {
 public:
  explicit ColumnArrayBuilder(const Column& column);

  void add_null();
  void add_number(Int128 value);  ///< also for Bool
  void add_real(double value);
  void add_bytes(std::string_view value);
  void add(const ColumnArray& cells, std::int64_t row);  ///< from a column of the same type
  ColumnArray finish() &&;

 private:
  void append_valid_bit();

  struct Memory {
    Buffer validity, values, data;
  };
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
  bool varying_;
  int width_;  ///< 0 for Bool
  std::int64_t count_ = 0;
  bool has_nulls_ = false;
};

/// Imports Arrow batches of one schema. Copies only columns whose storage differs from Column::format().
class BatchImporter {
 public:
  explicit BatchImporter(Schema schema) : layout_(to_record_layout(schema)), schema_(std::move(schema)) {}
  const RecordLayout& layout() const { return layout_; }
  RecordBatch operator()(Batch batch) const;

 private:
  RecordLayout layout_;
  Schema schema_;
};

/// The batch has the schema that to_schema(layout) gives, and shares the memory of `rows`.
Batch to_batch(const RecordLayout& layout, const RecordBatch& rows);

}  // namespace spile
