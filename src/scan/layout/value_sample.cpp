#include "scan/layout/value_sample.hpp"

#include <algorithm>

#include "common/types.hpp"
#include "filter/validity.hpp"

namespace spile::scan {
namespace {

constexpr std::size_t rows_per_page = 512;

/// `filler` is the character of the initial value: a space or a zero.
template <class Char>
bool is_initial_cell(std::basic_string_view<Char> cell, char filler, bool is_numeric) {
  if (cell.empty()) return filler == ' ';
  return std::ranges::all_of(
      cell, [&](Char c) { return c == Char(filler) || (is_numeric && (c == ' ' || c == '.' || c == ',')); });
}

}  // namespace

ValueSample::ValueSample(std::vector<const Field*> fields)
    : fields_(std::move(fields)), has_value_(fields_.size()) {}

void ValueSample::add_page(std::span<const Rowset> rowsets) {
  std::size_t row_count = 0;
  for (const Rowset& rowset : rowsets) row_count += rowset.rows.size();
  // Odd, since debit and credit items alternate.
  const std::size_t stride = row_count / rows_per_page | 1;
  std::size_t position = 0;
  for (const Rowset& rowset : rowsets) {
    std::vector<std::uint32_t> rows;
    for (const std::uint32_t row : rowset.rows) {
      if (position++ % stride == 0 && !rowset.failures.contains(row)) rows.push_back(row);
    }
    for (std::size_t index = 0; index < fields_.size() && !rows.empty(); ++index) {
      const Field& field = *fields_[index];
      const Source& source = rowset.layout->source(field);
      const decode::Page& page = rowset.pages[source.group]->page;
      const char filler = filter::get_initial_value(field).empty() ? ' ' : '0';
      const bool is_numeric = is_number(field);
      const auto is_initial = [&](std::uint32_t row) {
        return page.has_slots() ? is_initial_cell(page.units(row, source.column), filler, is_numeric)
                                : is_initial_cell(page.bytes(row, source.column), filler, is_numeric);
      };
      for (std::size_t i = 0; i < rows.size(); ++i) {
        has_value_[index][(added_count_ + i) % capacity] =
            !source.is_initial && !is_initial(rowset.row_in(source.group, rows[i]));
      }
    }
    added_count_ += rows.size();
  }
}

void ValueSample::clear() {
  for (auto& rows : has_value_) rows.reset();
  added_count_ = 0;
}

double ValueSample::get_share_with_values(std::span<const std::size_t> indexes) const {
  std::bitset<capacity> rows;
  for (const std::size_t index : indexes) rows |= has_value_[index];
  return static_cast<double>(rows.count()) / static_cast<double>(std::max<std::size_t>(get_row_count(), 1));
}

}  // namespace spile::scan
