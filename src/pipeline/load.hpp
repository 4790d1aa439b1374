#pragma once

#include "pipeline/compare/reconciliation.hpp"
#include "pipeline/state/checkpoint.hpp"
#include "pipeline/state/sync_state.hpp"

namespace spile::pipeline {

/// What goes into the target in one commit.
struct Load {
  /// Read in order. A row that several parts return is loaded once.
  std::vector<std::function<std::unique_ptr<scan::BatchSource>()>> parts;
  Reconciliation* reconciliation = nullptr;

  Checkpoint* checkpoint = nullptr;
  std::int64_t window = 0;
  std::string label;  ///< identifies this load's spooled rows

  SyncStateStore* state_store = nullptr;
  std::function<SyncState()> entry;  ///< called after the last row; a repair has none
  bool last = true;                  ///< create the target and store the entry even without rows
};

/// Returns how many rows came from the checkpoint.
std::int64_t run_load(CopyContext& context, const Load& load);

}  // namespace spile::pipeline
