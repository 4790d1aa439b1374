#pragma once

#include "pipeline/context.hpp"

namespace spile::pipeline {

/// Compares the copy with SAP, within the request's conditions and days. Differing keys are reread on both
/// sides, and `on_difference` is called for those that still differ.
RunReport verify(CopyContext& context, const std::function<void(const RowDifference&)>& on_difference);

}  // namespace spile::pipeline
