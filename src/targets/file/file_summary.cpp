#include "targets/file/file_summary.hpp"

#include <zlib.h>

#include "spile/error.hpp"
#include "targets/file/file_source.hpp"
#include "targets/file/parquet/footer.hpp"

namespace spile {
namespace {

using File = std::shared_ptr<InputFile>;

constexpr const char* operation = "count the rows of the target";

std::size_t read_little_endian(std::string_view bytes, std::size_t offset, int width) {
  std::size_t value = 0;
  while (width-- > 0) value = value << 8 | static_cast<unsigned char>(bytes.at(offset + width));
  return value;
}

/// Counts the `<row>` elements of a deflated worksheet.
std::int64_t count_row_elements(std::string_view deflated, std::int64_t max_count) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(std::to_address(deflated.begin())));
  stream.avail_in = deflated.size();
  constexpr std::string_view tag = "<row";
  std::int64_t count = 0;
  std::size_t matched = 0;
  for (int status = Z_OK; status != Z_STREAM_END && count <= max_count;) {
    char buffer[1 << 14];
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = sizeof buffer;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw DataError({.problem = "invalid worksheet"});
    for (const char character : std::string_view(buffer, sizeof buffer - stream.avail_out)) {
      if (matched == tag.size() && (character == '>' || character == ' ')) ++count;
      matched = matched < tag.size() && character == tag[matched] ? matched + 1 : character == '<' ? 1 : 0;
    }
  }
  return count;
}

/// Walks the central directory of the zip archive. Each worksheet has one row of headings.
std::int64_t count_workbook_rows(std::string_view archive, std::int64_t max_count) {
  std::int64_t count = 0;
  std::size_t entry = read_little_endian(archive.substr(archive.rfind("PK\5\6")), 16, 4);
  while (archive.substr(entry).starts_with("PK\1\2")) {
    const auto read_field = [&](std::size_t offset) { return read_little_endian(archive, offset, 2); };
    if (archive.substr(entry + 46).starts_with("xl/worksheets/sheet")) {
      const std::size_t header = read_little_endian(archive, entry + 42, 4);
      const std::size_t data = header + 30 + read_field(header + 26) + read_field(header + 28);
      count += std::max<std::int64_t>(count_row_elements(archive.substr(data), max_count) - 1, 0);
    }
    entry += 46 + read_field(entry + 28) + read_field(entry + 30) + read_field(entry + 32);
  }
  return count;
}

/// Null for a file that is missing or has no bytes.
File open_nonempty_file(Store& store, const std::string& path) {
  const File file = store.open(path);
  return file && file->get_size() > 0 ? file : nullptr;
}

}  // namespace

std::optional<RecordLayout> read_file_layout(Store& store, const std::string& path, const FileFormat& format,
                                             const RecordLayout& expected) try {
  const File file = open_nonempty_file(store, path);
  if (!file) return std::nullopt;
  return open_file_rows(file, format, expected, operation)->layout();
} catch (const Cancelled&) {
  throw;
} catch (const Error&) {
  return std::nullopt;
}

std::expected<std::int64_t, std::string> count_file_rows(Store& store, const std::string& path,
                                                         FileFormat format, std::int64_t max_count) try {
  const File file = open_nonempty_file(store, path);
  if (!file) return 0;
  if (format.format == Format::Parquet) return pages::read_footer(*file, operation).row_count;
  if (max_count == 0 || format.format == Format::Table) return std::unexpected("its format has no row count");
  if (format.format == Format::Xlsx)
    return count_workbook_rows(store.read_content(path).value_or(""), max_count);
  format.descriptions = false;
  const auto source = open_file_rows(file, format, {}, operation);
  std::int64_t count = 0;
  for (std::optional<RecordBatch> rows; count < max_count && (rows = source->next());) count += rows->count;
  return count;
} catch (const Cancelled&) {
  throw;
} catch (const Error& error) {
  return std::unexpected(error.problem());
} catch (const std::out_of_range&) {
  return std::unexpected("it is truncated");
}

}  // namespace spile
