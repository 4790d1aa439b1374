#pragma once

#include "config/copy_request.hpp"
#include "spile/display.hpp"

namespace spile::sql {

// `main_system` is the catalog `sap`; if it is null, the request's options name it.

/// Runs, explains or checks the copy of a query's result.
RunReport copy_query(const CopyRequest& request, const RunContext& run, std::shared_ptr<Catalog> main_system);

ProfiledQuery read_query(const CopyRequest& request, const RunContext& run,
                         std::shared_ptr<Catalog> main_system);

}  // namespace spile::sql
