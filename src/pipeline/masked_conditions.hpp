#pragma once

#include <map>

#include "catalog/catalog.hpp"

namespace spile::pipeline {

/// Finds masked fields in the text of conditions. A parsed condition has lost its subqueries, and the terms
/// that were simplified away.
class MaskedFieldFinder {
 public:
  /// The arguments outlive it. `table` is the one that is read.
  MaskedFieldFinder(Catalog& catalog, const Table& table, const MaskSettings& masks)
      : catalog_(catalog), table_(table), masks_(masks) {}

  /// The first name in `condition` that is masked in the table or in that of any of its subqueries; empty if
  /// there is none. Throws UsageError if the text cannot be tokenized.
  std::string find_masked_name(std::string_view condition);

 private:
  bool is_masked(const Table& table, const std::string& name);

  Catalog& catalog_;
  const Table& table_;
  const MaskSettings& masks_;
  std::map<std::string, MaskSettings> connection_masks_;  ///< by the name of a subquery's table
};

}  // namespace spile::pipeline
