#pragma once

#include "scan/rows/assembler.hpp"
#include "scan/scheduler.hpp"

namespace spile::scan {

/// Makes the calls of one task. Returns nothing if an `accepts_any_rows` task found too few rows, and must be
/// retried as a normal one.
std::optional<std::vector<Rowset>> read_task(ScanContext& context, ScanScheduler& scheduler,
                                             const OutputFilter& output_filter, Assembler& assembler,
                                             ScanScheduler::Task& task);

}  // namespace spile::scan
