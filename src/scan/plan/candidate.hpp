#pragma once

#include "scan/plan/plan.hpp"

namespace spile::scan {

/// The plan for one reader in one mode, and the fields that it cannot read exactly.
struct Candidate {
  struct Loss {
    const Field* field = nullptr;
    std::string reason;
    bool approximable = false;
    bool needed_locally = false;  ///< a local condition needs it, so it cannot be excluded
  };

  Plan plan;
  std::string unsupported_reason;  ///< if not empty, why there is no plan
  std::vector<Loss> losses;
  std::size_t approximated = 0;
  std::size_t lost_key_parts = 0;
  std::size_t may_truncate = 0;

  /// Less is better.
  auto cost() const {
    return std::tuple(!unsupported_reason.empty(), losses.size(), approximated, lost_key_parts,
                      plan.layout.groups.size(), may_truncate > 0, !plan.sorted);
  }
  bool is_optimal() const {
    return unsupported_reason.empty() && losses.size() + approximated + lost_key_parts + may_truncate == 0 &&
           plan.layout.groups.size() == 1;
  }
};

Candidate make_candidate(Catalog& catalog, const Table& table, const ScanRequirements& requirements,
                         const ScanSettings& settings, const Reader& reader, bool as_lines);

}  // namespace spile::scan
