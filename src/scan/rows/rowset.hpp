#pragma once

#include <unordered_map>

#include "scan/rows/fetcher.hpp"

namespace spile::scan {

inline constexpr std::uint32_t no_row = UINT32_MAX;

/// Complete rows, joined from the pages of their column groups. A row is identified by its index in the first
/// page.
struct Rowset {
  const RowLayout* layout = nullptr;
  std::vector<const PageResponse*> pages;
  std::vector<std::uint32_t> rows;  ///< those that are delivered
  std::vector<std::vector<std::uint32_t>>
      matched_rows;  ///< for each later group, each row's index in its page
  /// Stored text that replaces a truncated cell.
  std::unordered_map<const Source*, std::unordered_map<std::uint32_t, std::string>> recovered;
  std::unordered_map<std::uint32_t, std::string> failures;  ///< why a row cannot be read completely

  KeyView key(std::uint32_t row) const { return pages.front()->keys[row]; }
  std::uint32_t row_in(std::size_t group, std::uint32_t row) const {
    return group == 0 ? row : matched_rows[group - 1][row];
  }

  /// A cell as it arrived or was recovered.
  std::string cell(const Source& source, std::uint32_t row) const;
  /// A cell as stored text, or unchanged if it is invalid for its type.
  std::string stored(const ScanContext& context, const Field& field, std::uint32_t row) const;
  std::string raw(std::uint32_t row) const;
};

/// The rows of another page that have the keys of `rows` in the first.
struct RowMatching {
  std::vector<std::uint32_t> matched_rows;    ///< for each row of the first page; no_row where there is none
  std::vector<std::uint32_t> unmatched_rows;  ///< rows of the other page without a match
  /// The first of each set of rows that share a key, and differ in the other page.
  std::vector<std::uint32_t> differing_duplicates;
};

/// Rows that share a key are paired in order of their content, if both pages have equally many.
RowMatching match_rows(const PageResponse& first, std::span<const std::uint32_t> rows,
                       const PageResponse& other, bool unique_keys);

}  // namespace spile::scan
