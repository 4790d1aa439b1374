#pragma once

#include "scan/plan/plan.hpp"

namespace spile::scan {

/// The plan in a few lines. It asks the dictionary for the table's indexes.
std::string explain(Catalog& catalog, const Plan& plan, const ScanSettings& settings, std::size_t page_rows);

/// Whether some index starts with a field that the condition narrows.
bool is_served_by_index(const filter::Condition& condition,
                        const std::vector<std::vector<std::string>>& indexes);

}  // namespace spile::scan
