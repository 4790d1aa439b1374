#pragma once

#include "pipeline/compare/reconciliation.hpp"
#include "pipeline/history.hpp"

namespace spile::pipeline {

/// One read of the source, within the request's conditions.
struct ReadStep {
  filter::Condition condition;
  std::optional<Window> window;
};

/// What goes into the target in one commit.
struct LoadStep {
  std::vector<ReadStep> reads;  ///< a row that several return is loaded once
  Reconciliation::DiffRequest comparison;
  std::int64_t first_window = 0;
  std::string label;  ///< identifies the step's rows in a checkpoint
};

/// All that a copy will do. The executor runs it, and `explain` and `dry-run` print it.
struct CopyPlan {
  std::vector<LoadStep> steps;
  std::vector<Window> windows;
  std::optional<DateField> window_field;
  std::vector<std::string> notes;

  /// All days of `windows`, which must not be empty.
  Window get_days() const { return {windows.front().first, windows.back().last}; }
  /// Selects the rows in those days.
  filter::Condition make_range_condition() const;
};

/// Validates the request against the source and the target, opens `history`, and plans the load that follows
/// from it. It reads no row of the table and does not change the target.
CopyPlan plan_copy(CopyContext& context, SyncHistory& history);

/// The plan of a first run, which needs neither SAP nor state.
CopyPlan plan_full_load(const TargetSetup& setup);

}  // namespace spile::pipeline
