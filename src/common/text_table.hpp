#pragma once

// Aligned columns of text, for a terminal.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spile {

inline constexpr std::size_t column_gap = 2;

struct TextColumn {
  std::size_t width = 0;
  bool is_right_aligned = false;
};

/// The width in terminal columns, in which East Asian characters count twice.
std::size_t get_display_width(std::string_view text);

/// Left-aligned columns that fit every cell of `rows`, which may differ in length.
std::vector<TextColumn> measure_columns(std::span<const std::vector<std::string>> rows);

/// One line with its line feed. Cells without a column are omitted.
std::string format_row(std::span<const std::string> cells, std::span<const TextColumn> columns);

}  // namespace spile
