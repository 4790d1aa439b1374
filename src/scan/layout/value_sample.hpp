#pragma once

#include <bitset>

#include "scan/rows/rowset.hpp"

namespace spile::scan {

/// For a sample of recent rows, which of their fields are not initial. It only guides the choice of a layout:
/// no delivered value depends on it.
class ValueSample {
 public:
  explicit ValueSample(std::vector<const Field*> fields);

  /// Adds evenly spaced rows of one page, which replace the oldest.
  void add_page(std::span<const Rowset> rowsets);
  void clear();

  std::size_t get_row_count() const { return std::min(added_count_, capacity); }
  /// The rows in which the field at `index` is not initial.
  std::size_t count_values(std::size_t index) const { return has_value_[index].count(); }
  /// The share of rows in which any of the fields at `indexes` is not initial.
  double get_share_with_values(std::span<const std::size_t> indexes) const;

 private:
  static constexpr std::size_t capacity = 4096;

  std::vector<const Field*> fields_;
  std::vector<std::bitset<capacity>> has_value_;  ///< for each field, a ring buffer of rows
  std::size_t added_count_ = 0;
};

}  // namespace spile::scan
