#pragma once

#include "targets/db/inspect.hpp"

namespace spile {

/// One load into one table, as one transaction. The database outlives it.
///
/// Rows are written directly to the table where possible. A staging table is used for a merge, for keyed
/// changes, for added or widened columns, and where an open transaction would block readers. A missing table
/// is created in the transaction or, where DDL commits implicitly, under a temporary name and renamed at the
/// end.
std::unique_ptr<TargetTransaction> open_load(Database& database, const TableName& table,
                                             const LoadRequest& request, const RecordLayout& source,
                                             LoadHooks hooks);

std::unique_ptr<Target> open_database_target(const TargetSettings& settings, std::string_view table,
                                             const std::stop_token& stop);

}  // namespace spile
