#pragma once

#include "pipeline/context.hpp"

namespace spile::pipeline {

/// Plans the context's request, and runs the plan or, with `explain`, describes it.
RunReport run_copy(CopyContext& context);

/// The same from a request for a table or function, which may also be a dry run.
RunReport run_copy(const std::shared_ptr<Catalog>& catalog, const CopyRequest& request,
                   const RunContext& run);

}  // namespace spile::pipeline
