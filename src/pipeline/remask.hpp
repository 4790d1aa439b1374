#pragma once

#include "pipeline/context.hpp"

namespace spile::pipeline {

/// How the masks of a run differ from those of the rows in its copy.
class MaskChange {
 public:
  /// Throws UsageError if the run would lift a mask without saying so, and DataError if it would mix the
  /// display and stored forms of a column.
  explicit MaskChange(CopyContext& context);

  /// Throws UsageError if the mask of a column that holds values has changed.
  void require_none() const;
  /// Whether the load would leave rows with the old masks.
  bool needs_rewrite() const;
  /// Lines for a plan.
  std::string explain() const;

  /// Masks the rows of the copy in a commit of their own and then calls `run`, or makes `run` replace them.
  RunReport run_with_rewrite(const std::function<RunReport(CopyContext&)>& run) const;
  /// Call it after the last commit. Says where old values may remain.
  void finish(RunReport& report) const;

 private:
  struct ChangedColumn {
    Column column;  ///< as the run delivers it
    std::string field;
    std::string old_form;
  };

  std::string list_fields() const;
  bool needs_replace() const;
  RunReport run_replace(const std::function<RunReport(CopyContext&)>& run) const;
  RecordLayout get_stored_layout() const;
  void rewrite_rows() const;

  CopyContext& context_;
  std::vector<ChangedColumn> changes_;
};

}  // namespace spile::pipeline
