// A text table for display on a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/text.hpp"
#include "common/text_table.hpp"
#include "platform/terminal.hpp"
#include "targets/file/encoder.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

constexpr std::int64_t sample_rows = 200;  // determine the column widths
constexpr std::size_t max_text_width = 60;

/// Replaces control characters with Unicode control pictures, to prevent terminal escape injection.
std::string escape_control_chars(std::string_view text) {
  std::u16string units = to_utf16(text);
  for (auto& unit : units) {
    if (unit < 0x20) unit += 0x2400;
    if ((unit >= 0x7F && unit < 0xA0) || (unit >= 0x202A && unit <= 0x202E)) unit = 0xFFFD;
  }
  return to_utf8(units);
}

std::string truncate_text(std::string text, std::size_t width) {
  if (get_display_width(text) <= width) return text;
  text.resize(std::min(text.size(), 4 * width));
  do {
    while ((text.back() & 0xC0) == 0x80) text.pop_back();
    text.pop_back();
  } while (get_display_width(text) >= width);
  return text + "…";
}

class TableEncoder final : public Encoder {
 public:
  TableEncoder(const FileFormat& format, const RecordLayout& layout, Output& output)
      : layout_(layout),
        style_{.decimal_mark = format.decimal_comma ? ',' : '.', .base64 = format.base64},
        output_(output) {
    auto& first = lines_.emplace_back();
    for (const auto& header : get_column_headers(layout, format))
      first.push_back(escape_control_chars(header));
  }

  void write(const RecordBatch& rows) override {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      auto& line = lines_.emplace_back();
      for (std::size_t i = 0; i < (columns_.empty() ? rows.columns.size() : columns_.size()); ++i) {
        line.push_back(escape_control_chars(format_cell(layout_.columns[i], rows.columns[i], row, style_)));
      }
      if (std::ssize(lines_) > sample_rows) print();
    }
  }

  void finish() override {
    print();
    if (const auto hidden = layout_.columns.size() - columns_.size(); hidden > 0) {
      output_.write(fmt::format(
          "({} more {}, from {} on; choose with --fields, or see all with --format csv)\n", hidden,
          hidden == 1 ? "column" : "columns", escape_control_chars(layout_.columns[columns_.size()].name)));
    }
  }

 private:
  void select_columns() {
    const std::size_t terminal_width = platform::get_terminal_width().value_or(SIZE_MAX);
    std::size_t used_width = 0;
    std::vector<std::string> rule;
    for (const auto [measured, column] : std::views::zip(measure_columns(lines_), layout_.columns)) {
      const std::size_t width =
          std::clamp<std::size_t>(measured.width, 1, column.is_variable_length() ? max_text_width : SIZE_MAX);
      if (!columns_.empty() && used_width + width > terminal_width) break;
      used_width += width + column_gap;
      columns_.push_back({width, column.type == ColumnType::Integer || column.type == ColumnType::Real ||
                                     column.type == ColumnType::Decimal});
      rule.push_back(fmt::format("{:─<{}}", "", width));
    }
    lines_.insert(lines_.begin() + 1, std::move(rule));
  }

  void print() {
    if (columns_.empty()) select_columns();
    std::string text;
    for (auto& line : lines_) {
      for (auto [cell, column] : std::views::zip(line, columns_)) {
        if (!column.is_right_aligned) cell = truncate_text(std::move(cell), max_text_width);
      }
      text += format_row(line, columns_);
    }
    lines_.clear();
    output_.write(text);
  }

  RecordLayout layout_;
  ValueStyle style_;
  Output& output_;
  std::vector<std::vector<std::string>> lines_;
  std::vector<TextColumn> columns_;  ///< those that fit the screen
};

}  // namespace

std::unique_ptr<Encoder> make_table_encoder(const FileFormat& format, const RecordLayout& layout,
                                            Output& output) {
  return std::make_unique<TableEncoder>(format, layout, output);
}

}  // namespace spile
