#include "targets/file/parquet/stored_chunk.hpp"

#include <numeric>

#include "targets/file/parquet/page_reader.hpp"
#include "targets/file/parquet/unpacking.hpp"

namespace spile::pages {

StoredChunk::StoredChunk(const InputFile& file, const ChunkMetadata& metadata, const StoredType& type,
                         std::span<const std::int64_t> removed_rows)
    : width(type.width), type_(type), codec_(metadata.codec) {
  std::int64_t first_row = 0;
  for (PageReader reader(file, metadata, metadata.compressed_bytes); !reader.is_at_end();) {
    const PageHeader& header = reader.read_header();
    if (header.type == PageType::Dictionary && pages.empty() && dictionary.empty()) {
      decompressor_.decompress(codec_, reader.read_body(), header.uncompressed_bytes, dictionary);
      for (Bytes values = dictionary.bytes(); !values.empty();)
        dictionary_values.push_back(take_value(values));
      continue;
    }
    const DataPageHeader data = header.data.value_or(DataPageHeader{});
    require_valid(header.type == PageType::Data && data.value_count > 0 &&
                      (data.encoding == Encoding::Plain || data.encoding == Encoding::RleDictionary),
                  "a page is not of a kind that Spile writes");
    DataPage& added =
        pages.emplace_back(std::string(to_string_view(reader.read_body())), header.uncompressed_bytes,
                           data.value_count, data.encoding != Encoding::Plain);
    for (; !removed_rows.empty() && removed_rows[0] < first_row + data.value_count;
         removed_rows = removed_rows.subspan(1))
      added.removed_rows.push_back(removed_rows[0] - first_row);
    first_row += data.value_count;
  }
  require_valid(first_row == metadata.value_count, "a column chunk and its pages differ in their row counts");
}

void StoredChunk::decode_levels(Bytes encoded, const DataPage& page) {
  auto& levels = content_.levels;
  levels.resize(page.rows);
  RleDecoder(encoded, 1).read(std::span(levels));
  if (levels[0] == 1 && std::equal(levels.begin() + 1, levels.end(), levels.begin())) return levels.clear();
  content_.removed_values.clear();
  content_.value_count = 0;
  auto next = levels.begin();
  for (const std::size_t row : page.removed_rows) {
    const auto removed = levels.begin() + static_cast<std::ptrdiff_t>(row);
    content_.value_count = std::accumulate(std::exchange(next, removed), removed, content_.value_count);
    if (*removed != 0) content_.removed_values.push_back(content_.value_count);
  }
  content_.value_count = std::accumulate(next, levels.end(), content_.value_count);
}

StoredChunk::Content& StoredChunk::decode(const DataPage& page) {
  body_.clear();
  decompressor_.decompress(codec_, to_bytes(page.compressed), page.bytes, body_);
  ByteCursor body(body_.bytes());
  content_.removed_values = page.removed_rows;
  content_.value_count = page.rows;
  content_.levels.clear();
  if (type_.column.nullable) decode_levels(body.read_length_prefixed(), page);
  content_.plain_values = body.get_remaining();
  auto& numbers = content_.numbers;
  numbers.resize(content_.value_count);
  if (page.is_dictionary_encoded) {
    const int index_width = body.read_number<std::uint8_t>();
    RleDecoder(body.get_remaining(), index_width).read(std::span(numbers));
  } else if (type_.physical == PhysicalType::Boolean) {
    unpack_bits(body.read_bytes((numbers.size() + 7) / 8).data(), 1, 0, std::span(numbers));
  }
  return content_;
}

}  // namespace spile::pages
