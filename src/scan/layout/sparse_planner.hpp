#pragma once

#include "scan/layout/value_sample.hpp"

namespace spile::scan {

/// Derives sparse layouts from the rows read so far. Such a layout leaves out the fields that are initial in
/// nearly all rows, and requires that by a condition instead. Not thread-safe.
class SparsePlanner {
 public:
  SparsePlanner(const ScanContext& context, bool is_frozen);

  /// Whether the plan allows a sparse layout at all.
  static bool is_applicable(const Plan& plan);

  void add_page(std::span<const Rowset> rowsets) { sample_.add_page(rowsets); }
  void clear_sample() { sample_.clear(); }
  std::size_t get_row_count() const { return sample_.get_row_count(); }
  /// Keeps these fields out of the condition.
  void keep_fields(std::span<const std::string> names);

  /// The layout for DATA with the least estimated work. Nothing if that is `full` itself.
  std::optional<RowLayout> plan_slots(const RowLayout& full) const;
  /// A layout for ET_DATA: the keys, and then the fields that are not sparse. Nothing if none is.
  std::optional<RowLayout> plan_lines(const RowLayout& full) const;

 private:
  using Indexes = std::vector<std::size_t>;
  struct Packing {
    std::vector<Indexes> groups;
    Indexes omitted;
  };

  std::size_t get_max_omitted_count() const;
  bool is_acceptable(const Indexes& omitted) const;
  Packing pack_fields(const RowLayout& full, const Indexes& order, std::size_t group_count) const;
  std::optional<RowLayout> make_layout(const RowLayout& full, Packing packing) const;

  const ScanContext& context_;
  bool is_frozen_;
  std::vector<const Field*> fields_;  ///< those of the plan outside the key
  std::vector<bool> can_omit_;
  std::size_t used_value_count_ = 0;  ///< by the read's own condition in one call, as is the next
  std::size_t used_line_count_ = 0;
  ValueSample sample_;
};

}  // namespace spile::scan
