// CSV and JSON Lines, plain or compressed.

#include <fmt/format.h>

#include "common/formula_guard.hpp"
#include "targets/file/compressor.hpp"
#include "targets/file/spreadsheet_csv.hpp"
#include "targets/rows/lines.hpp"
#include "targets/serial_executor.hpp"

namespace spile {
namespace {

constexpr std::size_t chunk_bytes = 1 << 20;
constexpr std::int64_t slice_cells = 32'768;

LineFormat make_csv_format(const FileFormat& format, const RecordLayout& layout) {
  LineFormat lines{.quote = '"',
                   .values = {.decimal_mark = format.decimal_comma ? ',' : '.', .base64 = format.base64}};
  lines.set_separator(layout.columns.size(), {&format.separator, 1});
  for (const char byte : {format.separator, '\n', '\r'})
    lines.escapes[static_cast<unsigned char>(byte)] = byte;
  lines.escapes['"'] = "\"\"";
  // Readers skip an empty line, which would lose the row.
  if (layout.columns.size() == 1) lines.null = "\"\"";
  return lines;
}

LineFormat make_json_format(const FileFormat& format, const RecordLayout& layout) {
  LineFormat lines{.line_end = "}\n",
                   .null = "null",
                   .quote = '"',
                   .always_quote = true,
                   .values = {.base64 = format.base64}};
  for (int byte = 0; byte < ' '; ++byte) lines.escapes[byte] = fmt::format("\\u{:04x}", byte);
  lines.escapes['\n'] = "\\n";
  lines.escapes['\t'] = "\\t";
  lines.escapes['"'] = "\\\"";
  lines.escapes['\\'] = "\\\\";
  for (const auto& header : get_column_headers(layout, format)) {
    lines.prefixes.push_back((lines.prefixes.empty() ? "{" : ",") + lines.text(header) + ":");
  }
  return lines;
}

class TextEncoder final : public Encoder {
 public:
  TextEncoder(const FileFormat& format, const RecordLayout& layout, Output& output)
      : guards_formulas_(format.format == Format::Csv && (format.byte_order_mark || format.decimal_comma)),
        base64_(format.base64),
        layout_(layout),
        written_layout_(guards_formulas_ ? make_guarded_layout(layout, base64_) : layout),
        lines_(format.format == Format::Csv ? make_csv_format(format, layout)
                                            : make_json_format(format, layout)),
        output_(output),
        compressor_(make_compressor(format.compression)) {
    if (format.format != Format::Csv) return;
    std::string header = format.byte_order_mark ? "\xEF\xBB\xBF" : "";
    const auto texts = get_column_headers(layout, format);
    for (std::size_t i = 0; i < texts.size(); ++i)
      header += lines_.prefixes[i] + lines_.text(guards_formulas_ ? add_formula_guard(texts[i]) : texts[i]);
    header += lines_.line_end;
    text_.append(header.data(), header.size());
  }

  void write(const RecordBatch& rows) override {
    executor_.push(rows.bytes(layout_), [this, rows] {
      const std::int64_t step = std::max<std::int64_t>(slice_cells / std::ssize(layout_.columns), 256);
      for (std::int64_t first = 0; first < rows.count; first += step) {
        RecordBatch slice = rows.slice(first, step);
        if (guards_formulas_) slice = add_formula_guards(layout_, std::move(slice), base64_);
        lines_.append(text_, written_layout_, slice);
        // The first rows are flushed immediately, for the reader of a pipe.
        if (text_.size() >= chunk_bytes || output_.bytes() == 0) flush(false);
      }
    });
  }

  void finish() override {
    executor_.finish();
    flush(true);
  }

 private:
  void flush(bool is_last) {
    output_.write(compressor_->compress_chunk(as_string_view(text_), is_last));
    text_.clear();
  }

  bool guards_formulas_;
  bool base64_;
  RecordLayout layout_;
  RecordLayout written_layout_;
  LineFormat lines_;
  Output& output_;
  std::unique_ptr<Compressor> compressor_;
  Buffer text_;
  SerialExecutor executor_;
};

}  // namespace

std::unique_ptr<Encoder> make_text_encoder(const FileFormat& format, const RecordLayout& layout,
                                           Output& output) {
  return std::make_unique<TextEncoder>(format, layout, output);
}

}  // namespace spile
