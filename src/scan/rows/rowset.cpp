#include "scan/rows/rowset.hpp"

#include <algorithm>
#include <numeric>

#include "filter/validity.hpp"

namespace spile::scan {
namespace {

using Rows = std::vector<std::uint32_t>;

void sort_by_key(Rows& rows, const PageResponse& response) {
  const auto key = [&](std::uint32_t row) { return response.keys[row]; };
  if (!std::ranges::is_sorted(rows, {}, key)) std::ranges::sort(rows, {}, key);
}

/// Removes the leading rows with `key` from `rows`, and returns them.
std::span<std::uint32_t> take_run(std::span<std::uint32_t>& rows, const PageResponse& response, KeyView key) {
  std::size_t count = 0;
  while (count < rows.size() && response.keys[rows[count]] == key) ++count;
  const auto run = rows.first(count);
  rows = rows.subspan(count);
  if (count > 1) std::ranges::sort(run, {}, [&](std::uint32_t row) { return response.page.raw(row); });
  return run;
}

}  // namespace

std::string Rowset::cell(const Source& source, std::uint32_t row) const {
  if (source.is_initial) return filter::get_initial_value(*source.field);
  if (const auto cells = recovered.find(&source); cells != recovered.end()) {
    if (const auto found = cells->second.find(row); found != cells->second.end()) return found->second;
  }
  const std::uint32_t own = row_in(source.group, row);
  return own == no_row ? "" : pages[source.group]->page.text(own, source.column);
}

std::string Rowset::stored(const ScanContext& context, const Field& field, std::uint32_t row) const {
  const Source& source = layout->source(field);
  std::string text = cell(source, row);
  return decode::to_stored_text(*source.field, context.notation(*source.field, layout->uses_lines()), text)
      .value_or(text);
}

std::string Rowset::raw(std::uint32_t row) const {
  std::string text;
  for (std::size_t group = 0; group < pages.size(); ++group) {
    if (group > 0) text += '\n';
    if (row_in(group, row) != no_row) text += pages[group]->page.raw(row_in(group, row));
  }
  return text;
}

RowMatching match_rows(const PageResponse& first, std::span<const std::uint32_t> rows,
                       const PageResponse& other, bool unique_keys) {
  RowMatching matching{.matched_rows = Rows(first.keys.size(), no_row)};
  const auto is_at_same_index = [&](std::uint32_t row) {
    return row < other.keys.size() && first.keys[row] == other.keys[row];
  };
  const auto repaired = [&](std::uint32_t row) { return first.keys[row].contains(u'\uFFFD'); };
  if (unique_keys && rows.size() == other.keys.size() && std::ranges::all_of(rows, is_at_same_index) &&
      std::ranges::none_of(rows, repaired)) {
    for (const std::uint32_t row : rows) matching.matched_rows[row] = row;
    return matching;
  }
  Rows own_rows(rows.begin(), rows.end());
  Rows other_rows(other.keys.size());
  std::ranges::iota(other_rows, 0);
  sort_by_key(own_rows, first);
  sort_by_key(other_rows, other);
  std::span<std::uint32_t> own = own_rows;
  std::span<std::uint32_t> others = other_rows;
  while (!others.empty()) {
    const KeyView key = other.keys[others.front()];
    while (!own.empty() && first.keys[own.front()] < key) own = own.subspan(1);
    const auto left = take_run(own, first, key);
    const auto right = take_run(others, other, key);
    if (left.size() != right.size()) {
      if (left.empty()) matching.unmatched_rows.append_range(right);
      continue;
    }
    for (std::size_t i = 0; i < left.size(); ++i) matching.matched_rows[left[i]] = right[i];
    if (right.size() > 1 && !other.page.is_same_row(right.front(), other.page, right.back())) {
      matching.differing_duplicates.push_back(left.front());
    }
  }
  return matching;
}

}  // namespace spile::scan
