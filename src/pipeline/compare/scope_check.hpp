#pragma once

#include "common/key_set.hpp"
#include "pipeline/compare/comparison.hpp"

namespace spile::pipeline {

/// Keeps a run from deleting rows outside its condition, whose cells only look as if they met it. SAP's
/// present values are converted as a load converts them, and compared with those cells.
class ScopeCheck {
 public:
  /// A run may delete only rows that met `scope` when they were loaded. Construct it before the load opens.
  ScopeCheck(CopyContext& context, filter::Condition scope);

  const filter::Condition& get_scope() const { return scope_; }

  /// For a row of the copy whose cells do not tell whether it met the scope.
  void add_undecided(std::string_view key, const CopyRow& row);

  /// Removes from the sorted delete candidates those that are copies of live rows outside the scope.
  /// Throws UsageError for a candidate of which that cannot be decided.
  void remove_foreign_keys(std::vector<std::string>& keys);

 private:
  [[noreturn]] void throw_undecidable(std::string_view key) const;

  CopyContext& context_;
  filter::Condition scope_;
  std::vector<const Field*> fields_;  ///< of `scope_`
  KeyLookup all_rows_;
  KeyLookup rows_in_scope_;
  KeySet undecided_;  ///< each key, and each key with its cells
};

}  // namespace spile::pipeline
