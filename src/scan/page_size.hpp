#pragma once

#include "scan/rows/fetcher.hpp"

namespace spile::scan {

/// Computes the row limit of a call from the memory that a row needs locally and in SAP.
class PageSize {
 public:
  PageSize(const Plan& plan, const ScanSettings& settings, std::size_t workers);

  /// Sizes later pages for `layout`.
  void set_layout(const RowLayout& layout);

  std::size_t rows() const;
  /// The limit for a partition that cannot be split.
  std::size_t max_rows() const;
  std::size_t max_reply_bytes() const { return std::max(memory_, std::size_t{64} << 20) * 2; }

  /// Takes a response with the plan's first group, since only that shows the size of a line of ET_DATA.
  void observe(const PageResponse& page);
  /// Reduces the page size after a call with `row_limit` failed. Returns false if it is already minimal.
  bool shrink(std::size_t row_limit);

 private:
  std::size_t get_row_bytes() const { return (as_lines_ ? line_bytes_ : 0) + other_bytes_; }

  const Plan& plan_;
  const ScanSettings& settings_;
  bool as_lines_ = false;
  std::size_t memory_;
  std::shared_ptr<const std::atomic<int>> concurrent_reads_;
  std::size_t buffer_count_;
  std::size_t max_rows_;
  std::size_t hard_max_rows_ = SIZE_MAX;
  bool fixed_;
  std::size_t other_bytes_ = 0;  ///< per row, excluding a line of ET_DATA
  std::size_t line_bytes_;
};

}  // namespace spile::scan
