#pragma once

#include <memory>

#include "scan/layout/sparse_planner.hpp"

namespace spile::scan {

/// Selects the layout of each page from what earlier pages showed: a sparse one where most fields are
/// initial, and on a slow link the one that takes the least time. All give the same rows. Thread-safe.
class LayoutSelector {
 public:
  using LayoutPointer = std::shared_ptr<const RowLayout>;

  LayoutSelector(ScanContext& context, const ScanSettings& settings, std::size_t connection_count);

  LayoutPointer select_layout() const;
  const LayoutPointer& get_planned_layout() const { return planned_; }
  /// Whether pages should stay small, since a cheaper layout may follow them.
  bool is_sampling() const;

  /// Takes all rows of a page that was read with `layout`. May read the dictionary if `has_more_pages`.
  void add_page(const RowLayout& layout, std::span<const Rowset> rowsets, bool has_more_pages);
  /// For a page in which too many rows did not match its sparse layout. Later pages are sampled anew.
  void discard_sample();
  /// For a reader that rejects the condition of a sparse layout.
  void disable_sparse_layouts();

  /// What pages were read with besides the planned layout, to append to Plan::summary().
  std::string describe_layouts() const;

 private:
  /// Of one row.
  struct Cost {
    double byte_count = 0;
    double pass_count = 0;
  };

  bool needs_sample() const;
  bool has_sample() const;
  Cost measure_cost(std::span<const Rowset> rowsets, std::size_t row_count) const;
  void update_sparse_layouts();

  ScanContext& context_;
  const ScanSettings& settings_;
  std::size_t connection_count_;
  LayoutPointer planned_;
  LayoutPointer full_slots_;  ///< null if DATA cannot carry the row

  mutable std::mutex mutex_;
  bool allows_sparse_layouts_;
  std::optional<SparsePlanner> planner_;
  bool has_read_indexes_ = false;
  std::size_t min_sample_rows_;
  std::size_t page_count_ = 0;
  std::size_t sampled_page_count_ = 0;
  std::size_t min_sampled_pages_ = 1;
  LayoutPointer sparse_slots_;
  LayoutPointer sparse_lines_;
  Cost lines_cost_;
  Cost sparse_lines_cost_;
  Cost slots_cost_;  ///< zero until measured, so that DATA is tried
  std::size_t max_omitted_count_ = 0;
  bool has_replaced_lines_ = false;
};

}  // namespace spile::scan
