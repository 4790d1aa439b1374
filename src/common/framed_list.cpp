#include "common/framed_list.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <ranges>

#include "common/text.hpp"
#include "spile/error.hpp"

namespace spile {
namespace {

using Cells = std::vector<std::string>;

bool is_ruled_line(std::string_view line) {
  return line.contains("---") && line.find_first_not_of("-|+: ") == std::string_view::npos;
}

bool is_framed_line(std::string_view line) { return line.starts_with('|') && !is_ruled_line(line); }

/// Lists pad to a count of characters, or of display columns, of which an East Asian character takes two.
enum class WidthUnit { Characters, DisplayColumns };

struct Bar {
  std::size_t offset;  ///< in bytes
  std::size_t column;
};

std::size_t measure_text(std::string_view text, WidthUnit width_unit) {
  if (width_unit == WidthUnit::Characters) return simdutf::count_utf8(text);
  // fmt pads by display columns. Each character has at least as many bytes as columns.
  const std::size_t padding = fmt::formatted_size("{:<{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::vector<Bar> find_bars(std::string_view line, WidthUnit width_unit) {
  std::vector<Bar> bars;
  Bar previous{0, 0};
  for (std::size_t offset = line.find('|'); offset != line.npos; offset = line.find('|', offset + 1)) {
    const auto text = line.substr(previous.offset, offset - previous.offset);
    previous = bars.emplace_back(offset, previous.column + measure_text(text, width_unit));
  }
  return bars;
}

Cells split_at_bars(std::string_view line, const std::vector<Bar>& bars) {
  Cells cells;
  for (const auto& [left, right] : std::views::pairwise(bars))
    cells.emplace_back(trim(line.substr(left.offset + 1, right.offset - left.offset - 1)));
  return cells;
}

Cells split_at_all_bars(std::string_view line) {
  return split_at_bars(line, find_bars(line, WidthUnit::Characters));
}

/// A text may hold bars itself. Then only those below the bars of the heading line separate cells.
std::optional<Cells> split_row(std::string_view line, std::string_view heading_line) {
  if (!line.ends_with('|')) return std::nullopt;
  if (std::ranges::count(line, '|') == std::ranges::count(heading_line, '|')) return split_at_all_bars(line);
  for (const WidthUnit width_unit : {WidthUnit::Characters, WidthUnit::DisplayColumns}) {
    const auto expected = find_bars(heading_line, width_unit);
    auto bars = find_bars(line, width_unit);
    std::erase_if(bars, [&](const Bar& bar) {
      return !std::ranges::binary_search(expected, bar.column, {}, &Bar::column);
    });
    if (bars.size() == expected.size() && bars.back().offset + 1 == line.size())
      return split_at_bars(line, bars);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<CsvTable::Row>> parse_framed_list(
    const std::filesystem::path& path, std::string_view text,
    const std::function<bool(std::string_view)>& is_heading) {
  if (!text.contains("---") || !text.contains('|')) return std::nullopt;
  std::vector<std::string_view> lines;
  for (const auto line : std::views::split(text, '\n')) lines.push_back(trim(std::string_view(line)));
  const auto is_closed_frame = [](std::string_view line) {
    return is_framed_line(line) && line.ends_with('|');
  };
  const auto first_frame = std::ranges::find_if(lines, is_closed_frame);
  if (first_frame == lines.end() || std::ranges::none_of(lines, is_ruled_line)) return std::nullopt;
  // Framed statistics and filter criteria can precede the list itself.
  auto heading = std::ranges::find_if(lines, [&](std::string_view line) {
    return is_heading && is_closed_frame(line) && std::ranges::any_of(split_at_all_bars(line), is_heading);
  });
  if (heading == lines.end()) heading = first_frame;

  std::vector<CsvTable::Row> rows;
  for (auto line = heading; line != lines.end(); ++line) {
    // Page headers have several words. A single word is more likely a value that was added by hand.
    if (line->empty() || is_ruled_line(*line) || (!is_framed_line(*line) && line->contains(' '))) continue;
    const int line_number = static_cast<int>(line - lines.begin()) + 1;
    auto cells = is_framed_line(*line) ? split_row(*line, *heading) : std::nullopt;
    if (!cells) {
      throw UsageError({.problem = fmt::format("{} is a list framed with bars, but line {} does not match "
                                               "the columns of line {}",
                                               path.string(), line_number, heading - lines.begin() + 1),
                        .remedy = "correct or remove that line, or export the list as text with tabs"});
    }
    while (!cells->empty() && cells->back().empty()) cells->pop_back();
    if (!cells->empty()) rows.push_back({line_number, std::move(*cells)});
  }
  return rows;
}

}  // namespace spile
