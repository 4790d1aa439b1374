#pragma once

#include "pipeline/each.hpp"
#include "pipeline/provenance/copy_guard.hpp"

namespace spile::pipeline {

/// The target's side of a run. Constructing it neither calls SAP nor changes the target.
struct TargetSetup {
  /// Opens the target, fills the variables in its SQL, and reads the conditions from file or query.
  TargetSetup(CopyRequest copy_request, RunContext run_context);

  /// Sets the request's amounts to the scales that the copy has recorded. `table` is null for a query.
  void apply_scales(const Table* table);

  CopyRequest request;
  RunContext run;
  RunReport report;  ///< so far
  std::shared_ptr<Target> target;
  std::unique_ptr<CopyGuard> guard;
  std::optional<ConditionList> each;
  std::optional<TargetSettings> field_list;
};

/// Sends a target's bad values to `rejects`, which must outlive the transaction.
SinkEvents make_sink_events(Rejects& rejects);

}  // namespace spile::pipeline
