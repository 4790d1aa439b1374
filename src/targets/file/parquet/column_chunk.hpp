#pragma once

#include <limits>
#include <string>

#include "targets/file/parquet/compressor.hpp"
#include "targets/file/parquet/dictionary.hpp"
#include "targets/rows/record_batch.hpp"

/// The values of a column as the pages of a Parquet file. Most of SAP's columns hold a few short values;
/// Arrow's general encoders take three times as long for them.
namespace spile::pages {

struct Page {
  std::string compressed;
  std::size_t bytes = 0;  ///< before compression
  std::size_t rows = 0;
  bool is_dictionary_encoded = false;  ///< holds dictionary indices instead of plain values
};

/// One column of one row group.
struct EncodedChunk {
  std::vector<Page> pages;
  Buffer dictionary;  ///< plain values
  std::size_t dictionary_size = 0;
  std::int64_t null_count = 0;
  std::optional<std::pair<std::string, std::string>> min_max;  ///< in the encoding of Parquet statistics
};

struct ChunkOptions {
  int number_bytes = 0;  ///< of a Decimal: 4 and 8 for integers, or more for big-endian bytes
  std::size_t page_bytes = 0;
  std::size_t dictionary_bytes = 0;  ///< at most 512 KiB. Above it, values are plain-encoded
  PageCompressor* compressor = nullptr;
};

/// Appends a plain BYTE_ARRAY value.
void append_text(Buffer& out, std::string_view text);

/// Appends `row_count` levels of `width` bits, which precede the values in a data page. A flat nullable
/// column has 0 for null and 1 for a value. `levels` may be empty if all are 1.
void write_levels(Buffer& page, std::span<const std::uint16_t> levels, std::size_t row_count, int width = 1);
void write_dictionary_indices(Buffer& page, std::span<const std::uint16_t> indices,
                              std::size_t dictionary_size);

/// Maps the bits of a float to an integer of the same order, in which NaN is beyond infinity, and back.
template <class Integer>
constexpr Integer flip_negative_float(Integer bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Integer>::max() : bits;
}

class ColumnChunk {
 public:
  ColumnChunk(const Column& column, ChunkOptions options)
      : column_(&column), options_(options), is_dictionary_encoded_(column.type != ColumnType::Bool) {}

  /// Throws TargetError for a value that the column's type rules out.
  void add(const ColumnArray& cells, std::int64_t count);
  /// Returns the encoded pages, and resets the chunk.
  EncodedChunk finish();

 private:
  using RowIndices = std::span<const std::uint16_t>;

  RowIndices add_levels(const ColumnArray& cells, std::size_t count, std::span<std::uint16_t> scratch);
  void add_values(const ColumnArray& cells, RowIndices non_null);
  template <class Source, bool IsReal = false>
  void add_numbers(const ColumnArray& cells, RowIndices non_null, int bytes);
  void extend_min_max(Int128 min_value, Int128 max_value, int bytes);
  void add_texts(const ColumnArray& cells, RowIndices non_null);
  void end_page();

  const Column* column_;
  ChunkOptions options_;
  EncodedChunk encoded_;
  bool is_dictionary_encoded_;
  Dictionary dictionary_;
  std::vector<std::uint32_t> text_starts_;  ///< offsets in the dictionary, by index
  std::optional<std::pair<Int128, Int128>> number_min_max_;
  int number_bytes_ = 0;

  std::size_t rows_ = 0;               ///< of the open page, as are the next two
  std::vector<std::uint16_t> levels_;  ///< 0 for null; empty until the first
  Buffer values_;                      ///< plain, or as 16-bit dictionary indices
};

}  // namespace spile::pages
