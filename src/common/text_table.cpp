#include "common/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/text.hpp"

namespace spile {

std::size_t get_display_width(std::string_view text) {
  const std::size_t padded_width = 2 * text.size();
  return padded_width - (fmt::formatted_size("{:{}}", text, padded_width) - text.size());
}

std::vector<TextColumn> measure_columns(std::span<const std::vector<std::string>> rows) {
  std::vector<TextColumn> columns;
  for (const auto& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (auto [cell, column] : std::views::zip(row, columns))
      column.width = std::max(column.width, get_display_width(cell));
  }
  return columns;
}

std::string format_row(std::span<const std::string> cells, std::span<const TextColumn> columns) {
  std::string line;
  for (const auto [cell, column] : std::views::zip(cells, columns)) {
    line += column.is_right_aligned ? fmt::format("{:>{}}", cell, column.width)
                                    : fmt::format("{:<{}}", cell, column.width);
    line.append(column_gap, ' ');
  }
  return std::string(unpad<char>(line)) + '\n';
}

std::string sanitize_control_chars(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7F; }, '?');
  return result;
}

std::string format_columns(const std::vector<std::vector<std::string>>& rows) {
  auto sanitized_rows = rows;
  for (std::string& cell : std::views::join(sanitized_rows)) cell = sanitize_control_chars(cell);
  const auto columns = measure_columns(sanitized_rows);
  std::string text;
  for (const auto& row : sanitized_rows) text += format_row(row, columns);
  return text;
}

}  // namespace spile
