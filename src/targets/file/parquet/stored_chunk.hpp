#pragma once

#include "targets/file/parquet/decompressor.hpp"
#include "targets/file/parquet/stored_type.hpp"
#include "targets/store/input_file.hpp"

namespace spile::pages {

/// A column chunk that ColumnChunk wrote, read back page by page. Throws FormatError.
class StoredChunk {
 public:
  struct DataPage {
    std::string compressed;
    std::size_t bytes = 0;  ///< before compression
    std::size_t rows = 0;
    bool is_dictionary_encoded = false;
    std::vector<std::size_t> removed_rows;  ///< ascending
  };

  /// What a page holds. It is valid until the next decode().
  struct Content {
    std::vector<std::uint16_t> levels;        ///< of each row; empty if no value is null
    std::vector<std::uint16_t> numbers;       ///< dictionary indices, or booleans
    std::vector<std::size_t> removed_values;  ///< indices among the values, which leave out nulls
    std::size_t value_count = 0;
    Bytes plain_values;
  };

  /// `removed_rows` are ascending indices in the row group.
  StoredChunk(const InputFile& file, const ChunkMetadata& metadata, const StoredType& type,
              std::span<const std::int64_t> removed_rows);

  Content& decode(const DataPage& page);

  /// Removes the first plain value from `values`, and returns it with its length prefix if it has one.
  Bytes take_value(Bytes& values) const {
    std::uint32_t size = width;
    if (width == 0 && values.size() >= sizeof size) std::memcpy(&size, values.data(), sizeof size);
    const std::size_t count = width == 0 ? sizeof size + size : size;
    require_valid(count <= values.size(), "a value is longer than its page");
    return std::exchange(values, values.subspan(count)).first(count);
  }

  std::size_t width;  ///< of a plain value; 0 for a variable length
  Buffer dictionary;
  std::vector<Bytes> dictionary_values;
  std::vector<DataPage> pages;

 private:
  void decode_levels(Bytes encoded, const DataPage& page);

  const StoredType& type_;
  Codec codec_;
  PageDecompressor decompressor_;
  Buffer body_;
  Content content_;
};

}  // namespace spile::pages
