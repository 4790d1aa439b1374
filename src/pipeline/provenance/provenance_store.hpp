#pragma once

#include "pipeline/provenance/provenance.hpp"
#include "targets/target.hpp"

namespace spile::pipeline {

/// Keeps a copy's provenance so that it changes with the rows: in SPILE_STATE for a table, in the schema
/// metadata of a dataset or typed file, and in the state directory for a text file.
class ProvenanceStore {
 public:
  /// Returns the new record, from the currently stored one.
  using Update = std::function<Provenance(const std::optional<Provenance>&)>;

  virtual ~ProvenanceStore() = default;

  /// Changes nothing. What it returns may be left over from a target that no longer exists.
  virtual std::optional<Provenance> read() = 0;
  /// After read(): makes the load with this layout and these hooks store the result of `update`.
  /// `invalidates_watermarks` matters for a table; any load changes the version on which those of a file
  /// depend.
  virtual void attach(RecordLayout& layout, LoadHooks& hooks, bool invalidates_watermarks, Update update) = 0;
};

/// Null for a write-only target. The store keeps `target` alive, and outlives its loads.
std::unique_ptr<ProvenanceStore> open_provenance_store(const std::shared_ptr<Target>& target,
                                                       const CopyRequest& request);

}  // namespace spile::pipeline
