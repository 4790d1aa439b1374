#include "targets/file/parquet/file_writer.hpp"

#include <fmt/format.h>

#include <array>

#include "spile/version.hpp"
#include "targets/file/parquet/file_layout.hpp"
#include "targets/file/parquet/footer.hpp"
#include "targets/file/parquet/schema_tree.hpp"
#include "targets/file/parquet/statistics.hpp"
#include "targets/file/parquet/thrift.hpp"

namespace spile {
namespace {

using namespace pages;

/// Ends `created_by` in the files of all versions. parquet-mr ignores the statistics of byte arrays unless
/// that has the form "APPLICATION version VERSION (build HASH)".
constexpr std::string_view writer_suffix = " (build spile)";
constexpr int format_version = 2;
constexpr std::size_t min_direct_write_bytes = 64 << 10;
constexpr std::size_t max_buffer_bytes = 1 << 20;

Codec to_parquet_codec(Compression codec) {
  constexpr std::array codecs{Codec::Uncompressed, Codec::Gzip, Codec::Zstd, Codec::Snappy};
  return codecs.at(std::to_underlying(codec));
}

std::int32_t to_header_number(std::size_t size) {
  if (!std::in_range<std::int32_t>(size)) throw TargetError({.problem = "a Parquet page exceeds 2 GB"});
  return static_cast<std::int32_t>(size);
}

void count_page(ChunkMetadata& metadata, PageType type, Encoding encoding) {
  if (!std::ranges::contains(metadata.encodings, encoding)) metadata.encodings.push_back(encoding);
  auto& counts = metadata.page_counts.value();
  if (counts.empty() || counts.back().page_type != type || counts.back().encoding != encoding)
    counts.push_back({type, encoding});
  ++counts.back().count;
}

bool is_same_type(const StoredType& left, const StoredType& right) {
  const auto get_properties = [](const StoredType& type) {
    return std::tuple(type.column.name, type.column.format(), type.column.nullable, type.column.metadata,
                      type.physical, type.width, type.is_millis);
  };
  return get_properties(left) == get_properties(right);
}

}  // namespace

ParquetFileWriter::ParquetFileWriter(const RecordLayout& layout, Compression codec)
    : ParquetFileWriter(make_footer(layout), codec) {}

ParquetFileWriter::ParquetFileWriter(Footer footer, Compression codec)
    : footer_(std::move(footer)), codec_(to_parquet_codec(codec)), dictionary_compressor_(codec) {
  const SchemaNode root = build_schema_tree(footer_.schema);
  for (const SchemaNode* leaf : root.list_leaves()) {
    types_.push_back(
        translate_format_errors("write a Parquet file", [&] { return parse_stored_type(leaf->element); }));
    paths_.push_back(leaf->path);
  }
  footer_.version = format_version;
  footer_.created_by = fmt::format("spile version {}{}", version(), writer_suffix);
  footer_.column_orders.emplace(types_.size(), ColumnOrder{Empty{}});
}

bool ParquetFileWriter::can_copy_from(const Footer& file) const {
  const auto has_codec = [&](const ChunkEntry& chunk) { return chunk.metadata.codec == codec_; };
  const auto can_copy = [&](const RowGroup& group) {
    return group.row_count > 0 && std::ranges::all_of(group.columns, has_codec);
  };
  return file.created_by.value_or("").ends_with(writer_suffix) && !file.row_groups.empty() &&
         std::ranges::all_of(file.row_groups, can_copy) &&
         std::ranges::equal(parse_stored_types(file), types_, is_same_type);
}

void ParquetFileWriter::open(Output& output) {
  output_ = &output;
  write_bytes(file_magic);
}

void ParquetFileWriter::write_bytes(std::string_view bytes) {
  if (bytes.size() < min_direct_write_bytes) {
    buffer_.append(bytes.data(), bytes.size());
    if (buffer_.size() >= max_buffer_bytes) flush();
    return;
  }
  flush();
  output_->write(bytes);
  flushed_bytes_ += std::ssize(bytes);
}

void ParquetFileWriter::flush() {
  if (!buffer_.empty()) output_->write(to_string_view(buffer_.bytes()));
  flushed_bytes_ += std::ssize(buffer_);
  buffer_.clear();
}

void ParquetFileWriter::write_page(PageHeader header, std::string_view compressed,
                                   std::size_t uncompressed_bytes, ChunkMetadata& metadata) {
  header.uncompressed_bytes = to_header_number(uncompressed_bytes);
  header.compressed_bytes = to_header_number(compressed.size());
  const std::int64_t start = get_offset();
  thrift::write_value(buffer_, header);
  const std::int64_t header_bytes = get_offset() - start;
  write_bytes(compressed);
  metadata.uncompressed_bytes += header_bytes + header.uncompressed_bytes;
  metadata.compressed_bytes += header_bytes + header.compressed_bytes;
}

ChunkMetadata ParquetFileWriter::write_chunk(const EncodedChunk& chunk, int column) {
  ChunkMetadata metadata{.type = types_[column].physical,
                         .encodings = {Encoding::Rle},
                         .path = paths_[column],
                         .codec = codec_,
                         .statistics = make_statistics(chunk, types_[column]),
                         .page_counts = std::vector<PageCount>()};
  if (chunk.pages.front().is_dictionary_encoded) {
    metadata.dictionary_page_offset = get_offset();
    const DictionaryPageHeader header{to_header_number(chunk.dictionary_size), Encoding::Plain};
    write_page({.type = PageType::Dictionary, .dictionary = header},
               dictionary_compressor_.compress(chunk.dictionary), chunk.dictionary.size(), metadata);
    count_page(metadata, PageType::Dictionary, header.encoding);
  }
  metadata.data_page_offset = get_offset();
  for (const Page& page : chunk.pages) {
    const DataPageHeader header{to_header_number(page.rows),
                                page.is_dictionary_encoded ? Encoding::RleDictionary : Encoding::Plain,
                                Encoding::Rle, Encoding::Rle};
    write_page({.type = PageType::Data, .data = header}, page.compressed, page.bytes, metadata);
    count_page(metadata, PageType::Data, header.encoding);
    metadata.value_count += header.value_count;
  }
  return metadata;
}

void ParquetFileWriter::add_row_group(RowGroup group, std::int64_t start_offset) {
  group.file_offset = start_offset;
  group.compressed_bytes = get_offset() - start_offset;
  footer_.row_count += group.row_count;
  footer_.row_groups.push_back(std::move(group));
}

void ParquetFileWriter::write_row_group(std::int64_t row_count,
                                        const std::function<EncodedChunk(int)>& get_chunk) {
  const std::int64_t start_offset = get_offset();
  RowGroup group{.row_count = row_count};
  group.columns.reserve(types_.size());
  for (int i = 0; i < std::ssize(types_); ++i) {
    group.columns.push_back({.metadata = write_chunk(get_chunk(i), i)});
    group.uncompressed_bytes += group.columns.back().metadata.uncompressed_bytes;
  }
  add_row_group(std::move(group), start_offset);
}

void ParquetFileWriter::copy_row_group(const InputFile& file, RowGroup group) {
  std::int64_t start = file.get_size();
  std::int64_t end = 0;
  for (const ChunkEntry& chunk : group.columns) {
    start = std::min(start, chunk.metadata.get_offset());
    end = std::max(end, chunk.metadata.get_offset() + chunk.metadata.compressed_bytes);
  }
  const std::int64_t new_start = get_offset();
  for (ChunkEntry& chunk : group.columns) {
    ChunkMetadata& metadata = chunk.metadata;
    const std::int64_t offset = metadata.get_offset();
    metadata.dictionary_page_offset.reset();
    if (offset < metadata.data_page_offset) metadata.dictionary_page_offset = offset + new_start - start;
    metadata.data_page_offset += new_start - start;
    chunk.file_offset = 0;
  }
  constexpr std::int64_t block_bytes = 8 << 20;
  for (std::int64_t offset = start; offset < end; offset += block_bytes)
    write_bytes(file.read_range(offset, std::min(block_bytes, end - offset)));
  add_row_group(std::move(group), new_start);
}

void ParquetFileWriter::finish() {
  write_footer(buffer_, footer_);
  flush();
}

}  // namespace spile
