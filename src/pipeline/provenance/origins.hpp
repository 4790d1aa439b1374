#pragma once

#include "pipeline/provenance/provenance.hpp"
#include "targets/target.hpp"

namespace spile::pipeline {

/// How a load from one origin treats the rows that its target has.
struct OriginChange {
  Origin origin;
  bool overwrites_rows = false;  ///< updates or deletes some
  bool replaces_all = false;
  bool retains_rows = false;
  bool preserves_other_clients =
      false;                ///< by a client column in the key, or by the check of a database load
  bool is_allowed = false;  ///< by `overwrite-other-systems`
};

/// The origins of the target after the load. Throws DataError if it could overwrite rows of another origin.
std::vector<Origin> update_origins(const std::vector<Origin>& origins, const OriginChange& change,
                                   const std::string& target_name);

/// The clients in this column of a file or dataset, whose systems are unknown. It reads all rows.
std::vector<Origin> read_client_origins(Target& target, const std::string& client_field);

}  // namespace spile::pipeline
