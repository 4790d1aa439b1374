#include "targets/file/parquet/footer.hpp"

#include "targets/file/parquet/schema_tree.hpp"
#include "targets/file/parquet/thrift.hpp"

namespace spile::pages {
namespace {

/// The footer's length and the magic number.
constexpr std::int64_t trailer_bytes = 8;
/// Most footers then take one request.
constexpr std::int64_t first_read_bytes = 64 << 10;

[[noreturn]] void throw_encrypted() { throw FormatError("encrypted Parquet files are not supported"); }

std::string read_footer_bytes(const InputFile& file) {
  const std::int64_t size = file.get_size();
  const std::int64_t tail_bytes = std::min(size, first_read_bytes);
  const std::string tail = file.read_range(size - tail_bytes, tail_bytes);
  if (tail.ends_with("PARE")) throw_encrypted();
  if (tail_bytes < trailer_bytes || !tail.ends_with(file_magic))
    throw FormatError("it does not end with PAR1, so it is truncated or not a Parquet file");
  const std::int64_t length = load_unaligned<std::uint32_t>(to_bytes(tail).last(trailer_bytes).data());
  require_valid(length <= size - trailer_bytes, "the footer is longer than the file");
  if (length <= tail_bytes - trailer_bytes) return tail.substr(tail_bytes - trailer_bytes - length, length);
  return file.read_range(size - trailer_bytes - length, length);
}

void validate_row_group(const RowGroup& group, const std::vector<const SchemaNode*>& leaves,
                        std::int64_t file_bytes) {
  require_valid(group.columns.size() == leaves.size(), "a row group and the schema differ in their columns");
  for (std::size_t i = 0; i < leaves.size() && group.row_count > 0; ++i) {
    if (!group.columns[i].file_path.value_or("").empty())
      throw FormatError("column chunks in other files are not supported");
    const ChunkMetadata& chunk = group.columns[i].metadata;
    require_valid(chunk.type == leaves[i]->element.type, "a column chunk and the schema differ in type");
    require_valid(leaves[i]->repetition_level > 0 ? chunk.value_count >= group.row_count
                                                  : chunk.value_count == group.row_count,
                  "a column chunk and its row group differ in their row counts");
    require_valid(chunk.get_offset() >= 0 && chunk.compressed_bytes > 0 &&
                      chunk.compressed_bytes <= file_bytes - chunk.get_offset() &&
                      chunk.data_page_offset < file_bytes,
                  "a column chunk is outside the file");
  }
}

}  // namespace

Footer read_footer(const InputFile& file, const std::string& operation) {
  return translate_format_errors(operation, [&] {
    const std::string bytes = read_footer_bytes(file);
    ByteCursor input(to_bytes(bytes));
    Footer footer;
    thrift::read_struct(input, footer);
    if (footer.encryption_algorithm) throw_encrypted();
    const SchemaNode root = build_schema_tree(footer.schema);
    const auto leaves = root.list_leaves();
    constexpr const char* count_mismatch = "the row counts of the file and its row groups differ";
    std::int64_t remaining_rows = footer.row_count;
    for (const RowGroup& group : footer.row_groups) {
      require_valid(group.row_count >= 0 && group.row_count <= remaining_rows, count_mismatch);
      remaining_rows -= group.row_count;
      validate_row_group(group, leaves, file.get_size());
    }
    require_valid(remaining_rows == 0, count_mismatch);
    return footer;
  });
}

void write_footer(Buffer& out, const Footer& footer) {
  const std::size_t start = out.size();
  thrift::write_value(out, footer);
  const auto length = static_cast<std::uint32_t>(out.size() - start);
  out.append(&length, sizeof length);
  out.append(file_magic.data(), file_magic.size());
}

}  // namespace spile::pages
