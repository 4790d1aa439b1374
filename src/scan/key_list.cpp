#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "common/csv_table.hpp"
#include "common/text.hpp"
#include "common/types.hpp"
#include "scan/values.hpp"

namespace spile::scan {
namespace {

/// After a heading, it declares that the cells are meant as they stand.
constexpr std::string_view text_marker = " (TEXT)";

/// What a spreadsheet, data frame or keyboard may have done to the key, or an empty string. Some keys do look
/// like these, so neither reading is safe.
std::string_view find_distortion(const Field& field, const std::string& cell) {
  constexpr std::size_t max_length = 64;
  if (const std::string_view first = std::string_view(cell).substr(0, 3);
      first >= "\uFF10" && first <= "\uFF19")
    return "full-width digits";
  // Most keys need no regular expression, which is slow.
  if (cell.size() > max_length || all_digits(cell) || (cell.front() >= 'A' && upper(cell) != "NAN"))
    return "";
  static const std::regex grouped("[1-9]\\d{0,2}(([.,' ]|\u00A0|\u202F|\u2019)\\d{3})+([.,]0+)?");
  static const std::regex decorated(R"(\d+[.,]0+|'\d+'?,?|\d+[,;])");
  static const std::regex scientific(R"(\d([.,]\d+)?[eE]\+\d+)");
  static const std::regex missing(R"(#(N/A|NV|[A-Z/0]+[!?])|NaN|nan)");
  // 1.000 is one or a thousand, unless the field has that many decimals.
  if (is_fixed_point(field))
    return field.decimals < 3 && std::regex_match(cell, grouped) ? "a formatted number" : "";
  if (field.kind != FieldKind::Char && field.kind != FieldKind::Numc) return "";
  if (std::regex_match(cell, grouped) || std::regex_match(cell, decorated)) return "a formatted number";
  if (std::regex_match(cell, scientific)) return "a number that a spreadsheet has rounded";
  return std::regex_match(cell, missing) ? "the placeholder for a missing value" : "";
}

}  // namespace

std::vector<std::string> read_key_list(const std::string& path, const Field& field,
                                       filter::LiteralConverter& converter) {
  const std::string text_heading = field.name + std::string(text_marker);
  const auto is_heading = [&](std::string_view cell) {
    const std::string heading = upper(cell);
    return heading == field.name || heading == text_heading ||
           (!cell.empty() && heading == upper(field.description));
  };
  const auto check_row_count = [&](std::size_t row_count) { check_list_size(row_count, path); };
  const CsvTable sheet = read_csv_table(path, is_heading, check_row_count);
  check_row_count(sheet.rows.size());
  const std::size_t column =
      sheet.headings.empty() ? 0 : std::ranges::find_if(sheet.headings, is_heading) - sheet.headings.begin();
  const std::string add_heading = "put " + field.name + " above the values";
  const bool is_literal = !sheet.headings.empty() && upper(sheet.headings[column]) == text_heading;
  std::vector<std::string> values;
  values.reserve(sheet.rows.size());
  for (const auto& row : sheet.rows) values.push_back(row.cells[column]);
  converter.prefetch(std::exchange(values, {}));
  for (const auto& row : sheet.rows) {
    if (sheet.headings.empty() && row.cells.size() > 1) {
      throw UsageError(
          {fmt::format("{} has {} columns, and none is headed {}", path, row.cells.size(), field.name),
           add_heading});
    }
    const std::string& cell = row.cells[column];
    if (cell.empty()) continue;
    if (const auto distortion = is_literal ? "" : find_distortion(field, cell); !distortion.empty()) {
      throw UsageError(
          {fmt::format("{}, line {}: {:?} looks like {}", path, row.line, cell, distortion),
           fmt::format("write the plain value of {0}; if the values are meant as they stand, head the column "
                       "\"{0} (text)\"",
                       field.name)});
    }
    auto value = converter.get_stored_values(cell);
    if (!value) {
      throw UsageError(
          {fmt::format("{}, line {}: {:?} does not fit {}", path, row.line, cell, field.name),
           value.error() +
               (values.empty() && sheet.headings.empty() ? "; if it is a title, " + add_heading : "")});
    }
    values.append_range(std::move(*value));
  }
  return values;
}

}  // namespace spile::scan
