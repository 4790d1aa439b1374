#include "targets/file/encoder.hpp"

#include <cctype>

#include "common/text.hpp"
#include "platform/terminal.hpp"
#include "targets/atomic_file.hpp"

namespace spile {
namespace {

constexpr std::pair<std::string_view, Format> formats[] = {
    {"parquet", Format::Parquet}, {"pq", Format::Parquet},       {"arrow", Format::Arrow},
    {"feather", Format::Arrow},   {"ipc", Format::Arrow},        {"arrows", Format::ArrowStream},
    {"csv", Format::Csv},         {"tsv", Format::Csv},          {"txt", Format::Csv},
    {"jsonl", Format::JsonLines}, {"ndjson", Format::JsonLines}, {"xlsx", Format::Xlsx},
    {"table", Format::Table}};

char parse_separator(const std::string& text) {
  if (lower(text) == "tab" || text == "\\t") return '\t';
  if (text.size() == 1 && (text[0] == '\t' || std::ispunct(static_cast<unsigned char>(text[0])) != 0) &&
      text[0] != '"' && text[0] != '.') {
    return text[0];
  }
  throw UsageError({.problem = "--separator cannot be '" + text + "'",
                    .remedy = "give one character such as ; or |, or tab"});
}

Compression parse_compression(std::string_view name) {
  using enum Compression;
  return name == "gzip" ? Gzip : name == "zstd" ? Zstd : name == "snappy" ? Snappy : None;
}

}  // namespace

Compression resolve_parquet_codec(const FileSettings& settings, const Metadata& stored, Metadata& metadata) {
  constexpr std::string_view key = "spile.compression";
  const std::string name = settings.compression.empty() ? find_metadata(stored, key) : settings.compression;
  set_metadata(metadata, key, name);
  return parse_compression(name.empty() ? "zstd" : name);
}

FileFormat resolve_file_format(const TargetSettings& settings, std::string_view path) {
  const FileSettings& file = settings.file;
  FileFormat result{.decimal_comma = file.has_decimal_comma,
                    .byte_order_mark = file.has_byte_order_mark,
                    .descriptions = file.headings_are_descriptions,
                    .base64 = file.binary_is_base64};
  std::filesystem::path name = lower(path);
  std::string compression = file.compression;
  bool has_compression_extension = false;
  if (const auto extension = name.extension();
      extension == ".gz" || extension == ".zst" || extension == ".zstd") {
    if (compression.empty()) compression = extension == ".gz" ? "gzip" : "zstd";
    name.replace_extension();
    has_compression_extension = true;
  }
  result.compression = parse_compression(compression);

  std::string format_name = file.format;
  if (format_name.empty() && name.has_extension()) format_name = name.extension().string().substr(1);
  const bool is_terminal = path == "-" && platform::is_terminal(platform::Stream::Output);
  if (format_name.empty() && AtomicFile::is_stream(path)) {
    format_name = file.prefers_json ? "jsonl" : is_terminal && settings.address.empty() ? "table" : "csv";
  }
  const auto* known = std::ranges::find(formats, format_name, &std::pair<std::string_view, Format>::first);
  if (known == std::end(formats)) {
    throw UsageError({.problem = "unknown file extension in " + std::string(path),
                      .remedy = "use .parquet, .arrow, .csv, .jsonl or .xlsx, or a trailing / for a dataset; "
                                "or give --format, or a database such as duckdb:FILE or sqlite:FILE"});
  }
  result.format = known->second;
  const bool text = result.is_text();
  if (!text && result.compression != Compression::None &&
      (result.format != Format::Parquet || has_compression_extension)) {
    throw UsageError({.problem = "only CSV and JSON Lines can be compressed as a whole",
                      .remedy = "omit the compression; Parquet and xlsx are compressed internally"});
  }
  if (text && result.compression == Compression::Snappy)
    throw UsageError({.problem = "--compression snappy is only for Parquet", .remedy = "give gzip or zstd"});
  if (is_terminal && (result.compression != Compression::None || (!text && result.format != Format::Table))) {
    throw UsageError({.problem = "this format is not text, and would garble the terminal",
                      .remedy = "give --to FILE, or pipe the output"});
  }
  result.separator = file.separator         ? parse_separator(*file.separator)
                     : format_name == "tsv" ? '\t'
                     : result.decimal_comma ? ';'
                                            : ',';
  return result;
}

std::vector<std::string> get_column_headers(const RecordLayout& layout, const FileFormat& format) {
  std::vector<std::string> texts;
  for (const auto& column : layout.columns) {
    if (!format.descriptions || column.description.empty()) {
      texts.push_back(column.name);
    } else if (std::ranges::count(layout.columns, column.description, &Column::description) > 1) {
      texts.push_back(column.description + " (" + column.name + ")");
    } else {
      texts.push_back(column.description);
    }
  }
  return texts;
}

std::unique_ptr<Encoder> open_encoder(const FileFormat& format, const RecordLayout& layout, Output& output) {
  switch (format.format) {
    case Format::Parquet:
      return make_parquet_encoder(layout, output, format.compression);
    case Format::Arrow:
    case Format::ArrowStream:
      return make_ipc_encoder(format, layout, output);
    case Format::Xlsx:
      return make_xlsx_encoder(format, layout, output);
    case Format::Table:
      return make_table_encoder(format, layout, output);
    default:
      return make_text_encoder(format, layout, output);
  }
}

}  // namespace spile
