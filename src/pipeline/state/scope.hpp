#pragma once

// The hashes under which watermarks and checkpoints are stored. They are part of state format 1: a change
// costs users a full load, and tests/compatibility fails.

#include <filesystem>

#include "config/copy_request.hpp"
#include "filter/condition.hpp"
#include "spile/figures.hpp"
#include "targets/rows/layout.hpp"

namespace spile::pipeline {

/// Everything that decides which rows and values a copy gets.
struct Scope {
  Identity identity;
  const Table* table = nullptr;
  filter::Condition where;
  RecordLayout layout;
  CopyRequest request;
  std::string amounts;  ///< "TRUE" if they are real; empty or "FALSE" if they are stored
  /// If set, the state key has this and the text of the condition instead of the results of its subqueries.
  std::optional<filter::Condition> static_where;

  /// The key of the entry in the SyncStateStore.
  std::string hash_state_key() const;
  /// `target` is what get_target_identity() returns.
  std::string hash_checkpoint(const std::string& target) const;

  /// This scope under each of `amount_texts`, with its own condition and then with that of version 0.1.0.
  std::vector<Scope> list_variants(const std::vector<std::string>& amount_texts) const;
};

/// The scope under which this read stores its state, then the equivalent ones that version 0.1.0 used.
std::vector<Scope> list_equivalent_scopes(Scope scope);

/// The name of the checkpoint's directory, for a run outside a job.
std::string hash_checkpoint_name(const std::string& target, const Table& table, const CopyRequest& request);

}  // namespace spile::pipeline
