#pragma once

#include "targets/file/parquet/array_writer.hpp"
#include "targets/file/parquet/decompressor.hpp"
#include "targets/file/parquet/page_reader.hpp"
#include "targets/file/parquet/unpacking.hpp"
#include "targets/file/parquet/value_decoder.hpp"

namespace spile::pages {

struct Levels {
  std::vector<std::uint16_t> definition;
  std::vector<std::uint16_t> repetition;
};

/// Decodes a column chunk, and holds one page at a time. An entry is a value or a null; a flat column has
/// one for each row. Throws FormatError.
class ColumnReader {
 public:
  /// Borrows `decompressor`.
  ColumnReader(PageReader pages, PageDecompressor& decompressor, StoredType type, int max_definition_level,
               int max_repetition_level = 0);

  /// Reads the next `count` entries. A repeated column needs `levels`, which receives theirs.
  ColumnArray read(std::size_t count, Levels* levels = nullptr);
  /// Reads the ascending `rows` of a flat column, from its start. Other pages are not decompressed.
  ColumnArray read_selected(std::span<const std::int64_t> rows);

 private:
  void find_data_page();
  void read_dictionary(const DictionaryPageHeader& header);
  void open_page();
  std::span<const std::uint16_t> read_flat_levels(std::span<std::uint16_t> scratch);
  std::size_t count_values(std::span<const std::uint16_t> definition_levels) const;
  void append_entries(std::size_t count, ArrayWriter& out, Levels* levels);
  void append_values(std::size_t count, ArrayWriter& out);
  void skip_entries(std::size_t count);
  ValueDecoder& get_value_decoder();
  std::span<const std::string_view> to_arrays(const StoredValues& values);

  PageReader pages_;
  PageDecompressor* decompressor_;
  StoredType type_;
  int max_definition_level_;
  int max_repetition_level_;

  std::optional<std::size_t> dictionary_size_;
  Buffer dictionary_;  ///< converted values, or the page that `dictionary_arrays_` point into
  std::vector<std::string_view> dictionary_arrays_;

  // The current data page.
  std::size_t remaining_count_ = 0;
  Encoding encoding_{};
  bool is_page_open_ = false;
  Buffer body_;
  RleDecoder definition_decoder_;
  RleDecoder repetition_decoder_;
  std::optional<RleDecoder> index_decoder_;
  Bytes encoded_values_;
  std::unique_ptr<ValueDecoder> value_decoder_;  ///< created on first use: a page of nulls may have no bytes
  std::vector<std::string_view> arrays_;
};

}  // namespace spile::pages
