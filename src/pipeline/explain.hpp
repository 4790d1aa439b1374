#pragma once

#include "pipeline/plan.hpp"

namespace spile::pipeline {

/// The source's own plan, what the history has decided, and the steps, in lines.
std::string explain_plan(const CopyPlan& plan, CopyContext& context, const SyncHistory& history);

/// The target and the steps of a first run.
std::string explain_full_load(const TargetSetup& setup);

/// Checks the target without changing it, and describes it and the steps of a first run.
std::string explain_dry_run(const TargetSetup& setup);

}  // namespace spile::pipeline
